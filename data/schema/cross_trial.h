#pragma once

#include <cstdint>
#include <vector>

#include "base/keys.h"
#include "proto/signature.pb.h"

namespace clickmill {

struct LabelledRows {
  size_t features = 0;
  std::vector<Key> keys;  // [rows, features]
  std::vector<uint8_t> clicked;

  size_t size() const { return clicked.size(); }
  const Key* row(size_t number) const { return &keys[number * features]; }
  // Moves that many rows from its end into the result.
  LabelledRows take_last(size_t rows);
};

// Those of the candidates whose counts in `train` say much about the `held_out` rows that a linear
// model of `train` does not, the most helpful first.
std::vector<pb::Cross> helpful_crosses(const LabelledRows& train, const LabelledRows& held_out,
                                       const std::vector<pb::Cross>& candidates);

}  // namespace clickmill
