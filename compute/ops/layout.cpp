#include <algorithm>

#include <glog/logging.h>

#include "compute/ops.h"

namespace clickmill {

Var reshape(const Var& x, Shape shape) {
  const auto rest = std::ranges::find(shape, -1);
  if (rest != shape.end()) *rest = size_of(x.shape()) / -size_of(shape);
  CHECK_EQ(size_of(shape), size_of(x.shape()));
  return {x.builder(), {x.view().storage, std::move(shape)}};
}

Var flatten(const Var& x) { return reshape(x, {x[0], -1}); }

Var transpose(const Var& x) {
  const Var stack = reshape(x, {-1, x[-2], x[-1]});
  const Var swapped =
      x.builder().add(op::Transpose{}, {stack}, {stack[0], x[-1], x[-2]},
                      [](const Var& dy, const Var&) { return Vars{transpose(dy)}; });
  Shape shape = x.shape();
  std::iter_swap(shape.end() - 1, shape.end() - 2);
  return reshape(swapped, shape);
}

Var take(const Var& x, const std::vector<int>& columns) {
  CHECK_LT(std::ranges::max(columns), x[-1]);
  const Var rows = reshape(x, {-1, x[-1]});
  const Var taken = x.builder().add(
      op::Take{columns}, {rows}, {rows[0], std::ssize(columns)}, [=](const Var& dy, const Var&) {
        return Vars{dy.builder().add(op::Spread{columns}, {dy}, rows.shape())};
      });
  Shape shape = x.shape();
  shape.back() = taken[1];
  return reshape(taken, shape);
}

}  // namespace clickmill
