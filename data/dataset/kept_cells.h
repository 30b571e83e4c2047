#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "data/dataset/block_reader.h"

namespace clickmill {

// The cells that `predict --keep` writes in front of each prediction, each packed as a length and
// its bytes. A row that could not be split into cells gets empty ones.
class KeptCells {
 public:
  // Adds the cells of the row that `reader` is visiting.
  void add(const pb::Layout& layout, const BlockReader& reader) {
    if (layout.kept_columns().empty()) return;
    pad_to(reader.rows_read(), layout.kept_columns_size());
    ++rows_;
    for (const uint32_t column : layout.kept_columns()) {
      std::string cell = reader.as_written(column).to_string();
      if (!layout.list_columns().empty()) std::ranges::replace(cell, kItemSeparator, ',');
      append_sized(packed_, cell);
    }
  }

  // Adds empty cells for the rows before `row` that have none.
  void pad_to(uint64_t row, size_t columns) {
    packed_.append((row - std::exchange(rows_, row)) * columns * sizeof(uint32_t), '\0');
  }

  // What was added since the last call.
  std::string take() { return std::exchange(packed_, {}); }

  // Takes the next cell off the front of what was packed.
  static std::string_view next(std::string_view& packed) {
    return packed.empty() ? packed : take_sized(packed);
  }

 private:
  std::string packed_;
  uint64_t rows_ = 0;
};

}  // namespace clickmill
