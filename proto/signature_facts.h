// What the readers, the towers and the servers must agree on about a signature.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "proto/signature.pb.h"

namespace clickmill {

inline bool is_list(const pb::Feature& feature) { return feature.max_length() > 1; }

// The column of the first task, which is the one that scores and reports describe. Empty if there
// is none.
inline std::string label_name(const pb::ModelSignature& signature) {
  return signature.tasks().empty() ? "" : signature.tasks(0).column();
}

// The features that look up one table. Each is a field of the table's part of a batch. For the
// table that counts clicks, they are the crosses.
struct TableFields {
  std::vector<int> features;  // In the signature's order, but with those that share rows together.
  std::vector<bool> shares_rows;  // For each, whether it has the rows of the field before it.
  bool has_lists = false;
  bool of_crosses = false;

  int size() const { return static_cast<int>(features.size()); }
};
std::vector<TableFields> fields_by_table(const pb::ModelSignature& signature);

// The name of one of a table's tensors, in a graph or an export: "vectors", or "items/vectors".
inline std::string name_in(const pb::Table& table, std::string_view tensor) {
  return (table.name().empty() ? "" : table.name() + "/").append(tensor);
}

// How many dense inputs a row has beside its keys. Each numeric feature gives two: its value, and
// whether it is missing.
inline int64_t plain_number_count(const pb::ModelSignature& signature) {
  return signature.plain_numbers()
             ? 2 * std::ranges::count_if(signature.features(), &pb::Feature::numeric)
             : 0;
}

// The window length: the most rows of a sequence that share a recurrent state. It is 1 without
// sequences.
inline int64_t window_of(const pb::ModelSignature& signature) {
  return signature.has_sequence() ? signature.sequence().window() : 1;
}

}  // namespace clickmill
