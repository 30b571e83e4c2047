// What the reader and the towers must agree on about a schema.
#pragma once

#include <algorithm>

#include "proto/schema.pb.h"

namespace clickmill {

inline bool has_lists(const pb::Schema& schema) {
  return std::ranges::count(schema.fields(), pb::Field::LIST, &pb::Field::kind) > 0;
}

inline bool is_quantity(const pb::Field& field) {
  return field.kind() == pb::Field::NUMBER || field.kind() == pb::Field::FREQUENCY;
}

// How many dense inputs a row has beside its keys. Each quantity gives two: its value, and whether
// it is missing.
inline int64_t plain_number_count(const pb::Schema& schema) {
  return schema.plain_numbers() ? 2 * std::ranges::count_if(schema.fields(), is_quantity) : 0;
}

// The window length: the most rows of a sequence that share a recurrent state. It is 1 without
// sequences.
inline int64_t window_of(const pb::Schema& schema) {
  return schema.has_sequence() ? schema.sequence().window() : 1;
}

}  // namespace clickmill
