// What the readers, the towers and the servers must agree on about a signature.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "proto/signature.pb.h"

namespace clickmill {

inline bool is_list(const pb::Feature& feature) { return feature.max_length() > 1; }

inline bool is_history(const pb::Feature& feature) { return !feature.history_of().empty(); }
inline bool is_vector(const pb::Feature& feature) { return !feature.centres().empty(); }
// Whether its cells may be typed lists.
inline bool takes_lists(const pb::Feature& feature) {
  return is_list(feature) || feature.kind() == "vector";
}

inline bool is_quantity(const pb::Task& task) { return task.loss() != pb::Task::LOGLOSS; }

// What to call the loss that a model is judged by.
inline const char* loss_name(const pb::ModelSignature& signature) {
  return std::ranges::any_of(signature.tasks(), is_quantity) ? "loss" : "logloss";
}

std::vector<std::string> label_names(const pb::ModelSignature& signature);

// The column of the first task. Empty if there is none.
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
  // size() for a feature of another table.
  int position_of(int feature) const {
    return static_cast<int>(std::ranges::find(features, feature) - features.begin());
  }
};
std::vector<TableFields> fields_by_table(const pb::ModelSignature& signature);

// The name of one of a table's tensors, in a graph or an export: "vectors", or "items/vectors".
inline std::string name_in(const pb::Table& table, std::string_view tensor) {
  return (table.name().empty() ? "" : table.name() + "/").append(tensor);
}

// The length of the longest embeddings that are learned.
int64_t longest_dim(const pb::ModelSignature& signature);

// How many dense inputs a feature gives a row, beside its key. A vector gives its numbers. A
// numeric feature may give two: its value, and whether it is missing.
inline int number_count(const pb::ModelSignature& signature, const pb::Feature& feature) {
  return signature.plain_numbers() && feature.numeric() ? 2 : feature.centres_size();
}
// Those of all the features.
int64_t number_count(const pb::ModelSignature& signature);

// A history, and the feature whose values it holds.
struct HistoryLink {
  int list;
  int candidate;
};
std::vector<HistoryLink> history_links(const pb::ModelSignature& signature);
// The same, with parallel histories of one table together.
std::vector<std::vector<HistoryLink>> parallel_histories(const pb::ModelSignature& signature);
// The dense inputs that say how a candidate matches each of its histories; see BatchWriter.
inline constexpr int kMatchNumbers = 4;

// The window length: the most rows of a sequence that share a recurrent state. It is 1 without
// sequences.
inline int64_t window_of(const pb::ModelSignature& signature) {
  return signature.has_sequence() ? signature.sequence().window() : 1;
}

}  // namespace clickmill
