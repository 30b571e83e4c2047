// What the reader and the towers must agree on about a signature.
#pragma once

#include <algorithm>

#include "proto/signature.pb.h"

namespace clickmill {

inline bool has_lists(const pb::ModelSignature& signature) {
  return std::ranges::count(signature.features(), pb::Feature::LIST, &pb::Feature::kind) > 0;
}

inline bool is_quantity(const pb::Feature& feature) {
  return feature.kind() == pb::Feature::NUMBER || feature.kind() == pb::Feature::FREQUENCY;
}

// How many dense inputs a row has beside its keys. Each quantity gives two: its value, and whether
// it is missing.
inline int64_t plain_number_count(const pb::ModelSignature& signature) {
  return signature.plain_numbers() ? 2 * std::ranges::count_if(signature.features(), is_quantity)
                                   : 0;
}

// The window length: the most rows of a sequence that share a recurrent state. It is 1 without
// sequences.
inline int64_t window_of(const pb::ModelSignature& signature) {
  return signature.has_sequence() ? signature.sequence().window() : 1;
}

}  // namespace clickmill
