#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "data/cells/parsing.h"
#include "data/dataset/layouts.h"
#include "data/io/text_range.h"
#include "data/parquet/parquet.h"
#include "data/text/line_splitter.h"
#include "data/text/records.h"
#include "proto/chunk.pb.h"

namespace clickmill {

// Reads a chunk's blocks (see ChunkPlanner) and splits their rows into cells. It reuses its buffers
// and its open file from one block to the next.
class BlockReader {
 public:
  // Calls visit(layout, cells) for each row that the layout selects, or keeps as history. A
  // CellError, from here or from `visit`, makes the row a bad row, which is skipped. Past the
  // layout's max_bad_rows, it throws an Error that names the file, the line and the column.
  template <class Visit>
  void read(const pb::Chunk& chunk, const Visit& visit) {
    ranges_.read_ahead(chunk);
    for (const pb::Block& block : chunk.blocks()) {
      const pb::Layout& layout = chunk.layouts(static_cast<int>(block.layout()));
      open(layout, block);
      for (bool more = true; more;) {
        try {
          for (; (more = next_row()); ++rows_read_) visit(layout, cells_);
        } catch (const CellError& error) {
          skip_row(error);
        }
      }
    }
    pb::Block().Swap(&stretch_);  // Its text is too long to keep for the next chunk.
  }

  // These three describe the row being visited.
  bool selected() const { return selected_; }
  // Its number in its file, or its offset in a range of text whose rows are not numbered.
  uint64_t row_position() const;
  // The cell as the file has it, before a decimal comma is converted.
  Cell as_written(size_t column) const {
    return records_ && layout_->lines() == pb::Layout::DELIMITED && column < layout_->columns()
               ? Cell(records_->cells()[column])
               : cells_[column];
  }

  // Totals since the last restart(). The row count covers visited rows and bad rows.
  uint64_t rows_read() const { return rows_read_; }
  uint64_t bytes_read() const { return bytes_read_; }
  const pb::BadRows& bad_rows() const { return bad_rows_; }
  void restart();

 private:
  void open(const pb::Layout& layout, const pb::Block& block);
  void open_splitter(const pb::Layout& layout);
  bool next_row();
  bool next_of_text();
  bool next_of_parquet();
  void amend_cells();
  bool is_selected() const;
  bool is_dropped_negative() const;
  uint64_t row_offset() const;
  void refuse_swallowed_rows() const;
  void skip_row(const CellError& error);

  TextRanges ranges_;
  pb::Block stretch_;  // With its text.
  std::unique_ptr<ParquetFile> parquet_;
  std::string parquet_path_;
  std::unique_ptr<LineSplitter> splitter_;
  std::string splitter_layout_;

  const pb::Layout* layout_ = nullptr;
  const pb::Block* block_ = nullptr;
  std::string_view text_;
  uint64_t text_offset_ = 0;             // In the file's text.
  std::optional<RecordReader> records_;  // Unless the block is of Parquet.
  uint64_t next_row_ = 0;                // In the file, unless the block is a range of text.
  bool may_hold_dots_ = true;
  Cells cells_;
  bool selected_ = true;
  bool amends_ = false;
  std::vector<Cell> amended_;
  std::vector<Cell> unpacked_;
  std::vector<std::vector<Cell>> lists_;  // The items of each of those.
  std::vector<std::string> pointed_;      // The converted cell of each decimal-comma column.

  uint64_t rows_read_ = 0;
  uint64_t bytes_read_ = 0;
  pb::BadRows bad_rows_;
};

// The label of a row, or kNoLabel where the layout allows that. Throws CellError if it is neither.
float label_of(Cells cells, const pb::Layout& layout, int task = 0);
// The weight of a row, or 1 if the layout has no weight column.
double weight_of(Cells cells, const pb::Layout& layout);

// The hash of the row's data.unique cell, which its duplicates share. Returns nullopt if there is
// no such column or the cell is missing.
inline std::optional<uint64_t> unique_id_of(const pb::Layout& layout, Cells cells) {
  return layout.has_unique_column() ? name_hash(cells[layout.unique_column()]) : std::nullopt;
}

}  // namespace clickmill
