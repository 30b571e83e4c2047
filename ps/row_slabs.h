#pragma once

#include <cstdint>
#include <vector>

#include "base/keys.h"
#include "base/os/pages.h"

namespace clickmill {

struct Row {
  Key key;
  uint32_t updates;
  uint32_t stamp;  // The table's clock at its last update.
  // The row's parameters and optimizer state follow in memory.
} __attribute__((packed, aligned(4)));

// The storage of a table's rows, which are numbered from 1 and never move. A row holds its
// embedding, its linear weight and the optimizer's state as floats, except that a `narrow` row
// keeps its embedding in 16 bits a number.
class RowSlabs {
 public:
  RowSlabs(int dim, int state_floats, bool narrow);

  size_t row_bytes() const { return row_bytes_; }
  size_t floats() const { return dim_ + other_floats_; }
  bool narrow() const { return narrow_; }
  uint32_t size() const { return size_; }

  Row* at(uint32_t number) const {
    const uint64_t index = number - 1;
    char* slab = slabs_[index >> kSlabBits].as<char>();
    return reinterpret_cast<Row*>(slab + (index & ((1 << kSlabBits) - 1)) * row_bytes_);
  }
  uint32_t add();

  void prefetch(const Row* row) const {
    const auto* bytes = reinterpret_cast<const char*>(row);
    __builtin_prefetch(bytes);
    if (row_bytes_ > 64) __builtin_prefetch(bytes + 64);
    __builtin_prefetch(bytes + row_bytes_ - 1);
  }

  // A row that is not narrow can be changed in place.
  static float* floats_of(Row* row) { return reinterpret_cast<float*>(row + 1); }
  // Copies the row's first `count` floats, which must include the whole embedding. `to` may be
  // unaligned.
  void read(Row* row, size_t count, void* to) const {
    narrow_ ? widen(row, count, to) : copy_floats(to, floats_of(row), count);
  }
  // A narrow row's embedding is rounded stochastically, so that steps below its precision still add
  // up. The random draws depend only on the row's key and update count.
  void write(const float* from, Row* row) const;

 private:
  static constexpr int kSlabBits = 19;  // So that a slab is whole huge pages.

  void widen(Row* row, size_t count, void* to) const;

  size_t dim_;
  size_t other_floats_;
  bool narrow_;
  size_t embedding_floats_;  // The space that the embedding takes, in floats.
  size_t row_bytes_;
  std::vector<Pages> slabs_;
  uint32_t size_ = 0;
};

}  // namespace clickmill
