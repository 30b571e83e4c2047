#include "inference/field_map.h"

#include <numeric>

namespace clickmill {
namespace {

// For each position along an axis, the position in the source, or -1. Empty if there is no such
// map. Towers lay out one or more runs of all the fields, each with its embedding or with one
// number.
std::vector<int64_t> positions_along(const FieldMap& map, int64_t source_extent, int64_t extent) {
  std::vector<int64_t> positions(extent);
  std::iota(positions.begin(), positions.end(), 0);
  if (source_extent == extent) return positions;
  const int64_t fields = std::ssize(map.sources);
  if (fields == 0 || extent % fields != 0 || extent / fields * map.source_fields != source_extent)
    return {};
  const int64_t each = map.dim > 0 && extent / fields % map.dim == 0 ? map.dim : 1;
  for (int64_t& at : positions) {
    const int64_t source = map.sources[at / each % fields];
    at = source < 0 ? -1 : (at / each / fields * map.source_fields + source) * each + at % each;
  }
  return positions;
}

}  // namespace

bool FieldMap::copy(std::span<const float> source, const Shape& source_shape, const Shape& shape,
                    std::span<float> values) const {
  if (source_shape.size() != shape.size()) return false;
  std::vector<std::vector<int64_t>> axes;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (axes.emplace_back(positions_along(*this, source_shape[axis], shape[axis])).empty())
      return false;
  }
  for (int64_t at = 0; at < std::ssize(values); ++at) {
    int64_t from = 0;
    bool is_new = false;
    for (int64_t axis = std::ssize(shape) - 1, rest = at, stride = 1; axis >= 0; --axis) {
      const int64_t position = axes[axis][rest % shape[axis]];
      is_new = is_new || position < 0;
      from += position * stride;
      rest /= shape[axis];
      stride *= source_shape[axis];
    }
    if (!is_new) values[at] = source[from];
  }
  return true;
}

}  // namespace clickmill
