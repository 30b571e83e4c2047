#include <algorithm>
#include <numeric>

#include <glog/logging.h>

#include "compute/ops.h"

namespace clickmill {
namespace {

std::vector<int> run_of_columns(int64_t first, int64_t count) {
  std::vector<int> columns(count);
  std::iota(columns.begin(), columns.end(), first);
  return columns;
}

// IndexSelect and IndexAdd are each other's gradient.
Var move_columns(const Var& x, const op::Op& forward, const op::Op& adjoint) {
  const Var moved = x.builder().add(
      forward, {reshape(x, {-1, x[-1]})},
      [=](const Var& dy, const Var&) { return Vars{dy.builder().add(adjoint, {dy})}; });
  Shape shape = x.shape();
  shape.back() = moved[1];
  return reshape(moved, shape);
}

}  // namespace

Var reshape(const Var& x, Shape shape) {
  const auto rest = std::ranges::find(shape, -1);
  if (rest != shape.end()) *rest = size_of(x.shape()) / -size_of(shape);
  CHECK_EQ(size_of(shape), size_of(x.shape()));
  return {x.builder(), {x.view().storage, std::move(shape)}};
}

Var flatten(const Var& x) { return reshape(x, {x[0], -1}); }

Var transpose(const Var& x) {
  Shape shape = x.shape();
  std::iter_swap(shape.end() - 1, shape.end() - 2);
  if (x[-1] == 1 || x[-2] == 1) return reshape(x, shape);
  const Var stack = reshape(x, {-1, x[-2], x[-1]});
  const Var swapped = x.builder().add(
      op::Transpose{}, {stack}, [](const Var& dy, const Var&) { return Vars{transpose(dy)}; });
  return reshape(swapped, shape);
}

Var index_select(const Var& x, const std::vector<int>& columns) {
  CHECK_LT(std::ranges::max(columns), x[-1]);
  return move_columns(x, op::IndexSelect{columns}, op::IndexAdd{columns, x[-1]});
}

Var index_add(const Var& x, const std::vector<int>& columns, int64_t width) {
  return move_columns(x, op::IndexAdd{columns, width}, op::IndexSelect{columns});
}

Var slice(const Var& x, int64_t first, int64_t count) {
  return index_select(x, run_of_columns(first, count));
}

Var concat(const Vars& parts) {
  if (parts.size() == 1) return parts[0];
  int64_t width = 0;
  for (const Var& part : parts) width += part[-1];
  Var joined;
  int64_t first = 0;
  for (const Var& part : parts) {
    const Var placed = index_add(part, run_of_columns(first, part[-1]), width);
    joined = joined ? joined + placed : placed;
    first += part[-1];
  }
  return joined;
}

}  // namespace clickmill
