#pragma once

#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

namespace clickmill {

// Extents, outermost first. Tensors are dense and row-major.
using Shape = std::vector<int64_t>;

// The leading extent of a tensor whose length changes from batch to batch: the distinct table rows,
// the index into them, and the items of lists. No such tensor is longer than the longest input.
inline constexpr int64_t kVarying = -1;

enum class DType : uint8_t { kFloat, kBfloat, kInt };

constexpr int64_t bytes_of_one(DType type) { return type == DType::kBfloat ? 2 : 4; }

// The number of elements in axes [first, last).
inline int64_t size_of(const Shape& shape, size_t first = 0, size_t last = SIZE_MAX) {
  int64_t size = 1;
  for (size_t axis = first; axis < last && axis < shape.size(); ++axis) size *= shape[axis];
  return size;
}

constexpr int64_t ceil_div(int64_t number, int64_t step) { return (number + step - 1) / step; }
constexpr int64_t round_up(int64_t number, int64_t step) { return ceil_div(number, step) * step; }

}  // namespace clickmill
