#pragma once

#include <cstdint>
#include <span>

#include "base/keys.h"

namespace clickmill {

// All that a table knows of some keys, as it passes between servers and a GPU's row cache. Records
// are 32-bit words, and start with the key, low word first.
struct RowRecords {
  // Of a row: its updates, how many steps ago the last one was, and its floats. Those are the
  // embedding, the linear weight, and Adagrad's sum for each of the two.
  enum RowWord { kUpdates = 2, kAge, kFloats };
  // Of a key that has no row yet: its occurrences so far.
  enum CountWord { kOccurrences = 2, kCountWords };

  static constexpr int row_floats(int dim) { return dim + 3; }
  static constexpr int row_words(int dim) { return kFloats + row_floats(dim); }

  static constexpr Key key_of(const uint32_t* record) { return Key{record[1]} << 32 | record[0]; }
  static constexpr void set_key(uint32_t* record, Key key) {
    record[0] = static_cast<uint32_t>(key);
    record[1] = static_cast<uint32_t>(key >> 32);
  }

  std::span<const uint32_t> rows;
  std::span<const uint32_t> counts;
};

}  // namespace clickmill
