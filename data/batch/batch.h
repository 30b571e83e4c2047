#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/keys.h"
#include "data/encode/rows.h"
#include "proto/signature_facts.h"

namespace clickmill {

// Which keys each cell of one table's fields has (see TableFields).
struct CellKeys {
  // Positions in the table's KeySet, field by field and then slot by slot. If any field is a list,
  // cell c has index[offsets[c]] to index[offsets[c + 1] - 1]; otherwise `offsets` is empty.
  std::vector<int32_t> index;
  std::vector<int32_t> offsets;
};

// A tower's input, shaped [sequences, window]. Each position is a slot for one row, and the slots
// that are left over are padding. A window is a run of rows that share a recurrent state, and short
// ones are packed end to end. For a model without sequences the window is 1, so a slot is just a
// row.
struct Batch {
  int64_t rows = 0;  // Without the padding.
  Rows encoded;      // The row in each slot.
  // For each table. KeyDeduplicator makes these of `encoded`.
  std::vector<KeySet> keys;
  std::vector<CellKeys> cell_keys;
  std::vector<float> numbers;
  std::vector<float> matches;  // [slots, histories, kMatchNumbers]
  // For each task, and then each slot:
  std::vector<float> labels;
  std::vector<float> weights;  // In the loss: 0 for a row with no label.
  // For each slot:
  std::vector<float> mask;        // 1 for any row.
  std::vector<float> continues;   // 1 for a row that follows another of its window.
  std::vector<uint64_t> origins;  // The row's number in the files, if they were sorted.
  std::vector<uint64_t> groups;   // For per-group AUC; 0 for none.
};

// Decides where in a batch each window goes.
class BatchSlots {
 public:
  BatchSlots(const pb::ModelSignature& signature, int64_t capacity);

  // The first slot for a window of `count` rows. Nothing if it does not fit, which it always does
  // in an empty batch.
  std::optional<int64_t> take(int64_t count);
  void clear();

 private:
  int64_t window_;
  std::vector<int64_t> sequence_rows_;
  size_t first_open_sequence_ = 0;
};

// Copies rows into batches. Several threads may use one, each for its own batch.
class BatchWriter {
 public:
  BatchWriter(const pb::ModelSignature& signature, int64_t capacity);

  // Makes every slot padding.
  void clear(Batch& batch) const;
  // Copies one window of `rows` to the slots from `at`.
  void write(const Rows& rows, size_t window, int64_t at, Batch& batch) const;

 private:
  void write_row(const Rows& rows, size_t row, int64_t at, Batch& batch) const;

  int64_t capacity_;
  int features_;
  int tasks_;
  int64_t numbers_;
  std::vector<HistoryLink> histories_;
  std::vector<int> list_features_;
};

// Collects rows into a batch, choosing each one's slot and copying it at once.
class Batcher {
 public:
  Batcher(const pb::ModelSignature& signature, int64_t capacity);

  // Adds one window of `rows`. False if it does not fit.
  bool add(const Rows& rows, size_t window);
  int64_t size() const { return next_.rows; }
  int64_t last_start() const { return last_start_; }  // The slot of the last window added.

  // Moves the rows into `batch`, whose memory is used again.
  void hand_over(Batch& batch);

 private:
  BatchSlots slots_;
  BatchWriter writer_;
  int64_t last_start_ = 0;
  Batch next_;
};

}  // namespace clickmill
