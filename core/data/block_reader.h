#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>

#include "core/base/error.h"
#include "core/data/log_file.h"
#include "core/data/records.h"
#include "proto/schema.pb.h"

namespace clickmill {

// The rows of one block. It borrows the layout, the block, and a buffer for text that it reads.
class BlockReader {
 public:
  BlockReader(const pb::Layout& layout, const pb::Block& block, std::string& buffer);

  std::string_view text() const { return text_; }

  // Calls visit(cells) for each row that the layout selects. A CellError, from here or from
  // `visit`, becomes an Error that names the file, the line and the column.
  template <class Visit>
  void for_each_row(const Visit& visit) const {
    RecordReader reader(text_, dialect_of(layout_));
    try {
      for (uint64_t row = block_.first_row(); reader.next(); ++row) {
        const auto cells = reader.cells();
        // Spreadsheets save empty rows. Without labels one cannot be told from missing values.
        if (layout_.skip_empty_rows() && std::ranges::all_of(cells, &std::string_view::empty))
          continue;
        if (cells.size() != layout_.columns()) throw wrong_width(cells.size());
        const uint64_t place = layout_.streamed() ? row : text_offset_ + reader.begin();
        if (!layout_.has_selection() || is_selected(cells, place)) visit(cells);
      }
    } catch (const CellError& error) {
      throw locate(error, reader.begin());
    }
  }

 private:
  void read_range(std::string& buffer);
  bool is_selected(std::span<const std::string_view> cells, uint64_t place) const;
  CellError wrong_width(size_t cells) const;
  Error locate(const CellError& error, size_t record) const;

  const pb::Layout& layout_;
  const pb::Block& block_;
  std::string_view text_;
  uint64_t text_offset_ = 0;  // In the file, for a block that is a range of bytes.
};

// The label of a row, or kNoLabel where the layout allows that. Throws CellError if it is neither.
float label_of(std::span<const std::string_view> cells, const pb::Layout& layout);

}  // namespace clickmill
