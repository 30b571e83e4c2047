#include "models/blocks.h"

#include <algorithm>

#include "core/base/error.h"

namespace clickmill {

Var project(const Scope& net, const Var& x, int64_t units) {
  return matmul(x, net.param("weight", {x[-1], units}, Init::he(x[-1])));
}

Var dense(const Scope& net, const Var& x, int64_t units) {
  const Var product = project(net, x, units);
  return product + net.param("bias", {units}, Init::constant(0));
}

Var output(const Scope& net, const Var& h) {
  return matmul(h, net.param("weight", {h[-1], 1}, Init::he(h[-1], 0.1)));
}

namespace {

Var dropout_in_training(const Scope& net, const Var& h, const ModelSettings& settings) {
  return net.training() ? dropout(h, *settings.dropout) : h;
}

}  // namespace

Var mlp(const Scope& net, Var h, const ModelSettings& settings) {
  for (int layer = 0; layer < *settings.depth; ++layer) {
    h = dropout_in_training(net, relu(dense(net / layer, h, *settings.width)), settings);
  }
  return h;
}

Var hgr(const Scope& net, const Var& x, const ModelSettings& settings) {
  Var h = relu(dense(net / "input", x, *settings.width));
  for (int layer = 0; layer < *settings.depth; ++layer) {
    const Var t = relu(dense(net / layer / "hidden", h, *settings.width));
    const Var gated = t * sigmoid(project(net / layer / "gate", t, *settings.width));
    h = h + dropout_in_training(net, gated, settings);
  }
  return h;
}

Var factorization_machine(const Var& e) {
  const Var with_self_pairs = sum_each_row(square(sum(e, 1)));
  return 0.5 * (with_self_pairs - sum_each_row(square(e)));
}

Var gate(const Scope& net, const Var& e, Gate kind) {
  const Shape shape = {e[1], e[2], kind == Gate::kVector ? e[2] : 1};
  return e * sigmoid(field_matmul(e, net.param("weight", shape, Init::lecun(e[2]))));
}

Var field_attention(const Scope& net, const Var& e, int reduction) {
  const Var squeezed = flatten(mean(e, 2));
  const Var hidden =
      relu(project(net / "squeeze", squeezed, std::max<int64_t>(1, e[1] / reduction)));
  return project(net / "excite", hidden, e[1]);
}

Var bilinear(const Scope& net, const Var& e, BilinearKind kind, const Var& scales) {
  const auto fields = static_cast<int>(e[1]);
  const auto k = static_cast<int>(e[2]);
  if (fields < 2) throw bad_input("this model multiplies pairs of fields, so it needs two or more");
  if (kind == BilinearKind::kPair) {
    return pair_bilinear(e, net.param("weight", {k, pair_count(fields) * k}, Init::lecun(k)),
                         scales);
  }
  // Shared matrices are repeated, so that one op serves all three kinds.
  const bool each = kind == BilinearKind::kEach;
  std::vector<int> columns;
  for (int i = 0; i < fields; ++i) {
    for (int column = 0; column < (fields - 1 - i) * k; ++column) {
      columns.push_back((each ? i * k : 0) + column % k);
    }
  }
  const Var shared = net.param("weight", {k, (each ? e[1] - 1 : 1) * k}, Init::lecun(k));
  return pair_bilinear(e, take(shared, columns), scales);
}

}  // namespace clickmill
