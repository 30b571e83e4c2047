#include "data/parquet/cursor.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <parquet/exception.h>
#include <parquet/metadata.h>

#include "data/parquet/parquet.h"
#include "data/text/records.h"

namespace clickmill::columnar {
namespace {

[[noreturn]] void throw_short_column() {
  throw parquet::ParquetException("a column ends before its row group does");
}

}  // namespace

Cursor::Cursor(parquet::RowGroupReader& group, int leaf, int64_t duration_unit) {
  const parquet::RowGroupMetaData& facts = *group.metadata();
  const parquet::ColumnDescriptor& column = *facts.schema()->Column(leaf);
  is_list_ = column.max_repetition_level() > 0;
  defined_ = column.max_definition_level();
  has_item_ = defined_ - (column.schema_node()->is_optional() ? 1 : 0);
  // The footer has no checksum, and a wrong count there would drop rows in silence.
  if (!is_list_ && facts.ColumnChunk(leaf)->num_values() != facts.num_rows())
    throw parquet::ParquetException("a column and its row group differ in length");
  auto pages = group.GetColumnPageReader(leaf);
  pages->set_data_page_filter([this](const auto& page) { return skips_page(page); });
  decoder_ = Decoder::make(column, std::move(pages), duration_unit);
}

// Arrow calls this with each page's header, before it reads the rest.
bool Cursor::skips_page(const parquet::DataPageStats& page) {
  // Of a list's pages, only those of version 2 start with a row and say how many they hold.
  const int64_t rows = is_list_ ? page.num_rows.value_or(-1) : page.num_values;
  rows_in_pages_ = rows < 0 || rows_in_pages_ < 0 ? -1 : rows_in_pages_ + rows;
  if (rows_in_pages_ > row_ && rows_in_pages_ <= target_) {
    row_ = rows_in_pages_;
    return true;
  }
  left_in_page_ = page.num_values;
  return page.num_values == 0;  // The decoder would take it for the end.
}

void Cursor::skip_to(int64_t row) {
  if (row == row_) return;
  if (rows_in_pages_ >= 0 && row >= rows_in_pages_) {
    skip_entries(left_in_page_);
    at_ = entries_.count;
    row_ = rows_in_pages_;
    target_ = row;
    if (!decoder_->has_next()) throw_short_column();
  }

  if (!is_list_) {
    const int64_t held = std::min(row - row_, entries_.count - at_);
    at_ += held;
    skip_entries(row - row_ - held);
    row_ = row;
    return;
  }
  // Skip the entries of the rows in between, and stop at the entry that starts `row`.
  for (int64_t starts = row - std::exchange(row_, row);; ++at_) {
    if (at_ == entries_.count) read_or_throw();
    if (entries_.repetitions[at_] == 0 && starts-- == 0) break;
  }
  decoder_->fill_cells(entries_);
}

bool Cursor::read() {
  decoder_->read(entries_);
  left_in_page_ -= entries_.count;
  at_ = 0;
  return entries_.count > 0;
}

void Cursor::read_or_throw() {
  if (!read()) throw_short_column();
}

void Cursor::skip_entries(int64_t count) {
  if (decoder_->skip(count) != count) throw_short_column();
  left_in_page_ -= count;
}

Cell Cursor::next_list() {
  if (at_ == entries_.count) {
    read_or_throw();
    decoder_->fill_cells(entries_);
  }
  items_.clear();
  item_texts_.clear();
  size_t bytes = 0;
  size_t copied = 0;
  do {
    if (entries_.definitions[at_] >= has_item_) {
      const Cell& item =
          items_.emplace_back(entries_.definitions[at_] == defined_ ? entries_.cells[at_] : Cell());
      bytes += sizeof(Cell) + (item.is_text() ? item.text().size() : 0);
      // A few bytes of a file can stand for any number of items.
      if (bytes > kLongestRecord)
        throw CellError(0, fmt::format("a list is longer than {} MiB", kLongestRecord >> 20));
    }
    if (++at_ == entries_.count) {
      for (; copied < items_.size(); ++copied) {
        Cell& item = items_[copied];
        if (item.is_text()) item = item_texts_.emplace_back(item.text());
      }
      if (!read()) break;
      decoder_->fill_cells(entries_);
    }
  } while (entries_.repetitions[at_] != 0);
  return Cell::of_list(items_);
}

}  // namespace clickmill::columnar
