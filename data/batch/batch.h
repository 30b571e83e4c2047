#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/keys.h"
#include "data/encode/rows.h"

namespace clickmill {

// A tower's input. It always has the same number of places for rows, and those left over are
// padding. The places are lanes of the schema's window, and a lane holds as many whole windows as
// fit.
struct Batch {
  int64_t rows = 0;  // Without the padding.
  Rows cells;        // Of each place. KeyDeduplicator makes the next three of them.
  KeySet keys;
  // Positions in `keys`, field by field and then place by place. If any field is a list, cell c has
  // index[offsets[c]] to index[offsets[c + 1] - 1]; otherwise `offsets` is empty.
  std::vector<int32_t> index;
  std::vector<int32_t> offsets;
  std::vector<float> numbers;
  // For each place:
  std::vector<float> labels;
  std::vector<float> weights;    // 0 for a row with no label.
  std::vector<float> mask;       // 1 for any row.
  std::vector<float> continues;  // 1 for a row that follows another of its window.
  std::vector<uint64_t> origins;
  std::vector<uint64_t> groups;
};

// Decides where in a batch each window goes.
class BatchSlots {
 public:
  BatchSlots(const pb::Schema& schema, int64_t capacity);

  // The first place for a window of `count` rows. Nothing if it does not fit, which it always does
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
  BatchWriter(const pb::Schema& schema, int64_t capacity);

  // Makes every place padding.
  void clear(Batch& batch) const;
  // Copies one window of `rows` to the places from `at`.
  void write(const Rows& rows, size_t window, int64_t at, Batch& batch) const;

 private:
  void write_row(const Rows& rows, size_t row, int64_t at, Batch& batch) const;

  int64_t capacity_;
  int fields_;
  int64_t numbers_;
  std::vector<int> list_fields_;
};

// Both of those at once: collects rows into the places of a batch.
class Batcher {
 public:
  Batcher(const pb::Schema& schema, int64_t capacity);

  // Adds one window of `rows`. False if it does not fit.
  bool add(const Rows& rows, size_t window);
  int64_t size() const { return next_.rows; }
  int64_t last_start() const { return last_start_; }  // The place of the last window added.

  // Moves the rows into `batch`, whose memory is used again.
  void hand_over(Batch& batch);

 private:
  BatchSlots slots_;
  BatchWriter writer_;
  int64_t last_start_ = 0;
  Batch next_;
};

}  // namespace clickmill
