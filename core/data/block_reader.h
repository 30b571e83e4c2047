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

  // Calls visit(cells) for each row. A CellError, from here or from `visit`, becomes an Error that
  // names the file, the line and the column.
  template <class Visit>
  void for_each_row(const Visit& visit) const {
    RecordReader reader(text_, dialect_of(layout_));
    try {
      while (reader.next()) {
        const auto cells = reader.cells();
        // Spreadsheets save empty rows. Without labels one cannot be told from missing values.
        if (layout_.has_label_column() && std::ranges::all_of(cells, &std::string_view::empty))
          continue;
        if (cells.size() != layout_.columns()) throw wrong_width(cells.size());
        visit(cells);
      }
    } catch (const CellError& error) {
      throw locate(error, reader.begin());
    }
  }

 private:
  void read_range(std::string& buffer);
  CellError wrong_width(size_t cells) const;
  Error locate(const CellError& error, size_t record) const;

  const pb::Layout& layout_;
  const pb::Block& block_;
  std::string_view text_;
  uint64_t text_offset_ = 0;  // In the file, for a block that is a range of bytes.
};

// The label of a row. Throws CellError if it is not one.
float label_of(std::span<const std::string_view> cells, const pb::Layout& layout);

}  // namespace clickmill
