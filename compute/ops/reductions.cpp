#include "compute/ops.h"

namespace clickmill {

Var sum(const Var& x, int axis) {
  if (x[axis] == 1) return x;
  if (axis < 0) axis += x.rank();
  return x.builder().add(op::Sum{axis}, {x},
                         [=](const Var& dy, const Var&) { return Vars{broadcast(dy, x.shape())}; });
}

Var mean(const Var& x, int axis) { return sum(x, axis) * (1 / static_cast<double>(x[axis])); }

Var max(const Var& x, int axis) {
  if (axis < 0) axis += x.rank();
  return x.builder().add(op::Max{axis}, {x}, [=](const Var& dy, const Var& y) {
    const Var winners = at_least(x, y);
    return Vars{winners * (dy * reciprocal(sum(winners, axis)))};
  });
}

Var softmax(const Var& x) {
  // Subtracting the maximum changes nothing, and keeps exp() from overflowing.
  const Var powers = exp(x - max(x, -1));
  const Var shares = powers * reciprocal(sum(powers, -1));
  // The gradient uses only the result, so that the exponentials need not be kept.
  return x.builder().with_gradient(
      shares, {x}, [](const Var& dy, const Var& y) { return Vars{y * (dy - sum(dy * y, -1))}; });
}

Var sum_each_row(const Var& x) { return sum(flatten(x), 1); }

Var sum_to(const Var& x, const Shape& shape) {
  Shape padded = shape;
  padded.insert(padded.begin(), x.rank() - shape.size(), 1);
  // Sum across rows last, so that the sums within a row fuse with the node that made x.
  Var total = x;
  for (int axis = x.rank() - 1; axis >= 0; --axis) {
    if (padded[axis] == 1) total = sum(total, axis);
  }
  return reshape(total, shape);
}

}  // namespace clickmill
