#include "models/features.h"

#include <numeric>

#include <absl/strings/escaping.h>

namespace clickmill {

Var Features::linear() const {
  const Var total = sum(linear_weights, 1);
  return (bias[0] == 1 ? total : index_add(total, {0}, bias[0])) + bias;
}

Scope Features::scope_of(const Scope& net, int feature) const {
  return net / absl::CHexEscape(signature.features(feature).name());
}

int Features::dim_of(int field) const {
  if (field >= signature.features_size()) return static_cast<int>(embeddings[2]);
  return static_cast<int>(
      signature.tables(static_cast<int>(signature.features(field).table())).dim());
}

std::vector<int> Features::columns_of(const std::vector<int>& fields) const {
  std::vector<int> columns;
  for (const int f : fields) {
    for (int i = 0; i < dim_of(f); ++i) columns.push_back(f * static_cast<int>(embeddings[2]) + i);
  }
  return columns;
}

Var Features::flat() const {
  std::vector<int> fields(embeddings[1]);
  std::iota(fields.begin(), fields.end(), 0);
  const std::vector<int> columns = columns_of(fields);
  const Var padded = flatten(embeddings);
  return std::ssize(columns) == padded[1] ? padded : index_select(padded, columns);
}

}  // namespace clickmill
