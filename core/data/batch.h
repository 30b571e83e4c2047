#pragma once

#include <cstdint>
#include <vector>

#include "core/base/keys.h"
#include "core/data/rows.h"

namespace clickmill {

// A tower's input. It always has the full number of rows: a short batch is padded with rows of
// weight 0.
struct Batch {
  int64_t rows = 0;  // Without the padding.
  KeySet keys;
  // Positions in `keys`, field by field and then row by row. If any field is a list, cell c has
  // index[offsets[c]] to index[offsets[c + 1] - 1]; otherwise `offsets` is empty.
  std::vector<int32_t> index;
  std::vector<int32_t> offsets;
  std::vector<float> labels;
  std::vector<float> weights;
};

bool has_lists(const pb::Schema& schema);

// Collects rows, and keeps each of their keys once.
class Batcher {
 public:
  Batcher(const pb::Schema& schema, int64_t capacity);

  void add(const Rows& rows, size_t row);
  int64_t size() const { return static_cast<int64_t>(held_.size()); }
  bool full() const { return size() == capacity_; }

  // Moves the rows into `batch`, whose memory is used again.
  void finish(Batch& batch);

 private:
  int64_t capacity_;
  int fields_;
  std::vector<int> list_fields_;
  Rows held_;
  std::vector<int32_t> slots_;
  std::vector<Key> distinct_;
  std::vector<uint32_t> counts_;
};

}  // namespace clickmill
