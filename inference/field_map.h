// Carries a tower's weights over to one with other fields, as when --init-from adds or drops
// columns.
#pragma once

#include <span>
#include <vector>

#include "compute/shape.h"

namespace clickmill {

struct FieldMap {
  std::vector<int> sources;  // For each field, its position in the other tower, or -1 if it is new.
  int64_t source_fields = 0;
  int64_t dim = 0;

  // Copies a tensor of the other tower into `values`, leaving the parts of new fields as they are.
  // Returns false, and copies nothing, unless each extent that differs is a multiple of the fields.
  bool copy(std::span<const float> source, const Shape& source_shape, const Shape& shape,
            std::span<float> values) const;
};

}  // namespace clickmill
