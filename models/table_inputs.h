#pragma once

#include <string>
#include <utility>
#include <vector>

#include "models/features.h"

namespace clickmill {

// The part of a graph that reads the tables' rows, and in training says what is pushed back to
// them.
class TableInputs {
 public:
  // Looks each table up, and sets the embeddings and linear weights of `x`. Where tables differ in
  // length, the shorter embeddings end in zeros.
  TableInputs(const Scope& net, GraphBuilder& graph, int64_t batch_rows, Features& x);

  // Adds the backward pass of `losses`. The outputs are their sum, and what is pushed for each
  // input that holds rows: its gradient, or the batch's rows and clicks for the table that counts
  // them.
  void add_training_outputs(const Var& losses, const Var& labels, const Var& row_weights) const;

 private:
  GraphBuilder& graph_;
  std::vector<std::pair<std::string, Var>> learned_;  // Inputs, by name.
  std::vector<std::pair<size_t, ListItems>> lists_;   // Each with its table's place among those.
  const pb::Table* counts_ = nullptr;
  CellIndex crosses_{};
};

}  // namespace clickmill
