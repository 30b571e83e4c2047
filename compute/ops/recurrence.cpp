#include "compute/ops.h"

namespace clickmill {

Var recurrence(fn::Cell cell, const Var& x, const Var& w, const Var& bias, const Var& continues) {
  GraphBuilder& graph = x.builder();
  const Vars made = graph.add_with_outputs(op::Recurrence{cell}, {x, w, bias, continues});
  graph.set_rule([=, &graph, starts = made[1], kept = made[2]](const Var& dy, const Var&) {
    const Vars gates =
        graph.add_with_outputs(op::RecurrenceGradient{cell}, {dy, w, starts, continues, kept});
    // The weights' gradient is a sum over time steps in any order, so it is one large product.
    const Var dh = reshape(gates[1], {-1, w[1]});
    const Var dw = graph.add(op::MatMul{.transpose_a = true}, {reshape(starts, {-1, w[0]}), dh});
    return Vars{gates[0], dw, sum_to(dh, bias.shape())};
  });
  return made[0];
}

}  // namespace clickmill
