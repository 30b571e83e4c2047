#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "core/base/bytes.h"
#include "core/base/text.h"
#include "core/data/block_reader.h"

namespace clickmill {

// The cells that `predict --keep` writes in front of each prediction. For each row it packs a
// length and then that much CSV, which is none if the row could not be split into its cells.
class KeptCells {
 public:
  // Rows count from 0, and come in order.
  void add(const pb::Layout& layout, Cells cells, uint64_t row) {
    if (layout.kept_columns().empty()) return;
    for (; rows_++ < row;) append_bytes(packed_, uint32_t{0});
    std::string text;
    for (const uint32_t column : layout.kept_columns()) {
      std::string cell(cells[column]);
      if (layout.parquet()) std::ranges::replace(cell, kItemSeparator[0], ',');
      text += csv_cell(std::move(cell)) + ',';
    }
    append_bytes(packed_, static_cast<uint32_t>(text.size()));
    packed_ += text;
  }

  size_t bytes() const { return packed_.size(); }
  // What was added since the last call.
  std::string take() { return std::exchange(packed_, {}); }

  // Takes the next row's text off the front of what was packed.
  static std::string_view next(std::string_view& packed) {
    const size_t size = packed.empty() ? 0 : take_bytes<uint32_t>(packed);
    return std::exchange(packed, packed.substr(size)).substr(0, size);
  }

 private:
  std::string packed_;
  uint64_t rows_ = 0;
};

}  // namespace clickmill
