#pragma once

#include <span>

#include "inference/tower.h"
#include "store/row_source.h"

namespace clickmill {

// Scores batches of the tower's scoring_rows(), over rows that are on servers or in a mapped file.
// Every command that predicts goes through it. It borrows the tower and the source.
class Scorer {
 public:
  Scorer(Tower& tower, RowSource& source) : tower_(tower), source_(source) {}

  // Asks for the batch's rows. Batches finish in the order in which they began.
  void begin(const Batch& batch) { source_.request(batch.keys); }

  // Hands the batch to the tower, so that a GPU works until finish(). It may be left out.
  void start(const Batch& batch) {
    source_.receive(batch.keys, rows_);
    tower_.start_scoring(batch, rows_);
    ++started_;
  }

  // A logit for each slot of the batch. They last until the next call.
  std::span<const float> finish(const Batch& batch) {
    if (started_ == 0) start(batch);
    --started_;
    return tower_.finish_scoring();
  }

 private:
  Tower& tower_;
  RowSource& source_;
  KeyRows rows_;
  int started_ = 0;
};

}  // namespace clickmill
