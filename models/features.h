#pragma once

#include "compute/ops.h"
#include "proto/signature.pb.h"

namespace clickmill {

// A batch, as a tower sees it. B is the number of rows, F the number of fields (one for each of the
// signature's features, and then one for each cross), and k the embedding size.
struct Features {
  const pb::ModelSignature& signature;
  Var embeddings;      // [B, F, k]
  Var linear_weights;  // [B, F]
  Var bias;            // [1], which starts at the log-odds of a click
  Var numbers;         // For each numeric field x, sign(x) log(1 + |x|) and a missing flag
  Var mask;            // [B, 1]: 0 for a row that only pads the batch
  Var continues;       // [sequences, window]: 0 for a row that starts a window

  Var linear() const { return sum(linear_weights, 1) + bias; }
};

}  // namespace clickmill
