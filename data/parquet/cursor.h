#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include <parquet/file_reader.h>

#include "data/parquet/decoder.h"

namespace clickmill::columnar {

// Moves forwards over the cells of one column of one row group. Rows count from the group's start.
// Do not ask for a row that the group lacks, or use the cursor again after it has thrown.
class Cursor {
 public:
  // `duration_unit` is as in Layout.
  Cursor(parquet::RowGroupReader& group, int leaf, int64_t duration_unit);
  Cursor(const Cursor&) = delete;
  Cursor& operator=(const Cursor&) = delete;

  int64_t row() const { return row_; }
  void skip_to(int64_t row);

  // The cell lasts until the next call.
  Cell next() {
    ++row_;
    if (is_list_) return next_list();
    if (at_ == entries_.count) {
      read_or_throw();
      decoder_->fill_cells(entries_);
    }
    return entries_.cells[at_++];
  }

 private:
  bool skips_page(const parquet::DataPageStats& page);
  bool read();
  void read_or_throw();
  void skip_entries(int64_t count);
  Cell next_list();

  bool is_list_;
  int16_t defined_;
  int has_item_;  // From this definition level up, a list's entry is an item, though perhaps null.
  int64_t row_ = 0;
  int64_t at_ = 0;  // In entries_.

  int64_t target_ = 0;         // Pages that end before this row are not decompressed.
  int64_t rows_in_pages_ = 0;  // In the pages seen so far; -1 once a page gives no row count.
  int64_t left_in_page_ = 0;   // Entries that the decoder has yet to give.

  std::unique_ptr<Decoder> decoder_;
  std::vector<Cell> items_;
  std::deque<std::string> item_texts_;  // Copies, for a list that goes on past its entries.
  Entries entries_;
};

}  // namespace clickmill::columnar
