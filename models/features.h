#pragma once

#include "compute/ops.h"
#include "proto/schema.pb.h"

namespace clickmill {

// A batch, as a tower sees it. B is its rows, F its fields, and k the length of a vector.
struct Features {
  const pb::Schema& schema;
  Var embeddings;      // [B, F, k]
  Var linear_weights;  // [B, F], the first-order weights
  Var bias;            // [1], which starts at the log-odds of a click
  Var numbers;         // For each quantity x, sign(x) log(1 + |x|) and whether it is missing
  Var mask;            // [B, 1]: 0 for a row that only pads the batch
  Var continues;       // [lanes, window]: 0 for a row that starts a window

  Var linear() const { return sum(linear_weights, 1) + bias; }
};

}  // namespace clickmill
