#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/base/error.h"
#include "core/data/log_file.h"
#include "core/data/records.h"
#include "proto/schema.pb.h"

namespace clickmill {

// What one block's reader leaves to the next: room for text, and the file that it came from.
struct BlockBuffer {
  std::string text;
  std::optional<File> file;

  const File& file_of(const pb::Layout& layout);
  // Has the disk start on all the ranges of a chunk, which would otherwise wait for it one by one.
  void read_ahead(const pb::Chunk& chunk);
};

// The rows of one block. It borrows all three.
class BlockReader {
 public:
  BlockReader(const pb::Layout& layout, const pb::Block& block, BlockBuffer& buffer);

  std::string_view text() const { return text_; }
  bool selected() const { return selected_; }  // Of the row being visited.

  // Calls visit(cells) for each row that the layout selects, or keeps as history. A CellError, from
  // here or from `visit`, becomes an Error that names the file, the line and the column.
  template <class Visit>
  void for_each_row(const Visit& visit) {
    RecordReader reader(text_, dialect_of(layout_));
    try {
      for (uint64_t row = block_.first_row(); reader.next(); ++row) {
        const auto cells = reader.cells();
        // Spreadsheets save empty rows. Without labels one cannot be told from missing values.
        if (layout_.skip_empty_rows() && std::ranges::all_of(cells, &std::string_view::empty)) {
          continue;
        }
        if (cells.size() != layout_.columns()) throw wrong_width(cells.size());
        if (reader.spans_lines()) {
          refuse_swallowed_rows(text_.substr(reader.begin(), reader.end() - reader.begin()), cells);
        }
        selected_ =
            !layout_.has_selection() || is_selected(cells, row, text_offset_ + reader.begin());
        if (selected_ || layout_.selection().others_as_history()) visit(cells);
      }
    } catch (const CellError& error) {
      throw locate(error, reader.begin());
    }
  }

 private:
  void read_range(BlockBuffer& kept);
  bool is_selected(std::span<const std::string_view> cells, uint64_t row, uint64_t offset) const;
  void refuse_swallowed_rows(std::string_view record,
                             std::span<const std::string_view> cells) const;
  CellError wrong_width(size_t cells) const;
  Error locate(const CellError& error, size_t record) const;

  const pb::Layout& layout_;
  const pb::Block& block_;
  std::string_view text_;
  uint64_t text_offset_;  // In the file's text.
  bool selected_ = true;
};

// The label of a row, or kNoLabel where the layout allows that. Throws CellError if it is neither.
float label_of(std::span<const std::string_view> cells, const pb::Layout& layout);

}  // namespace clickmill
