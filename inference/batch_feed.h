#pragma once

#include <span>
#include <vector>

#include "compute/backend.h"
#include "data/batch/batch.h"

namespace clickmill {

// What a step of a tower gives.
struct StepResults {
  float loss = 0;                          // Summed over the batch.
  std::vector<KeyRows> gradients;          // For each table.
  std::vector<std::vector<float>> logits;  // For each task, and then each slot.
};

// Joins a batch and its results to a graph's inputs and outputs, by their names.
class BatchFeed {
 public:
  BatchFeed(const pb::ModelSignature& signature, const Graph& graph);

  // Points `feed` at the batch and at `results`, which it sizes. `rows` has each table's rows.
  void fill(const Batch& batch, std::span<const KeyRows> rows, StepResults& results,
            Feed& feed) const;

 private:
  struct TableSlots {
    int embeddings;
    int linear_weights;
    int field_starts;
    int index;
    int offsets;
    int embedding_gradients;
    int linear_weight_gradients;
  };
  struct TaskSlots {
    int labels;
    int row_weights;
    int logits;
  };

  // A slot is -1 if the graph lacks it.
  std::vector<TableSlots> tables_;
  std::vector<TaskSlots> tasks_;
  int numbers_;
  int matches_;
  int continues_;
  int mask_;
  int loss_;
  size_t inputs_;
  size_t outputs_;
};

}  // namespace clickmill
