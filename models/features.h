#pragma once

#include <vector>

#include "compute/ops.h"
#include "proto/signature_facts.h"

namespace clickmill {

// A batch, as a tower sees it. B is the number of rows, F the number of fields (one for each of the
// signature's features, and then one for each cross), k the longest embedding size, and T the
// number of labels.
struct Features {
  // Some parallel histories, not pooled.
  struct Histories {
    std::vector<HistoryLink> links;
    ListItems items;
  };

  const pb::ModelSignature& signature;
  Var embeddings;      // [B, F, k]. A shorter embedding ends in zeros.
  Var linear_weights;  // [B, F]
  Var bias;            // [T], which starts at each label's log-odds
  Var numbers;         // For each numeric field x, sign(x) log(1 + |x|) and a missing flag
  Var mask;            // [B, 1]: 0 for a row that only pads the batch
  Var continues;       // [sequences, window]: 0 for a row that starts a window
  std::vector<Histories> histories;

  // The sum of the linear weights, and the bias. A key has one linear weight, so only the first
  // label gets them. -> [B, T]
  Var linear() const;

  // For the parameters of one feature. Its name stays when --init-from adds or drops other columns.
  Scope scope_of(const Scope& net, int feature) const;

  // The length of a field's own embedding.
  int dim_of(int field) const;
  // Where the own numbers of these fields are in flatten(embeddings).
  std::vector<int> columns_of(const std::vector<int>& fields) const;
  // The embeddings end to end, without the zeros that pad them. -> [B, n]
  Var flat() const;
};

}  // namespace clickmill
