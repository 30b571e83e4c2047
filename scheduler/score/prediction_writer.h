#pragma once

#include <optional>

#include "base/os/file.h"
#include "proto/control.pb.h"

namespace clickmill {

// Writes the header and the lines of `predict`. It outlives rollbacks, after which chunks arrive
// again from the first.
class PredictionWriter {
 public:
  PredictionWriter(const pb::Job& job, File out);

  const pb::PredictionForm& form() const { return form_; }
  // Chunks must come in order. One that has been written is skipped.
  void write(const pb::Predictions& chunk);
  // Returns what it was first given, so that every attempt cuts the same chunks.
  int64_t settle_chunk_rows(int64_t rows) { return *(chunk_rows_ = chunk_rows_.value_or(rows)); }
  uint64_t changed_cells() const { return changed_cells_; }

 private:
  File out_;
  pb::PredictionForm form_;
  std::optional<int64_t> chunk_rows_;
  uint64_t chunks_written_ = 0;
  uint64_t changed_cells_ = 0;
};

}  // namespace clickmill
