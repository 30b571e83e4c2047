// Implements ParquetFile on Arrow's column readers, because Arrow's record batches cannot start
// inside a row group.

#include <algorithm>
#include <utility>

#include <arrow/io/file.h>
#include <arrow/memory_pool.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include "base/text/text.h"
#include "data/parquet/cursor.h"
#include "data/parquet/layout.h"
#include "data/parquet/parquet.h"
#include "data/text/records.h"

namespace clickmill {
namespace columnar {
namespace {

CellError unreadable(size_t column, const std::exception& error) {
  if (dynamic_cast<const CellError*>(&error) != nullptr) return {column, error.what()};
  std::string_view cause = error.what();
  while (cause.ends_with('\n')) cause.remove_suffix(1);
  return {column, "cannot read this Parquet file: " + printable(cause)};
}

std::unique_ptr<parquet::ParquetFileReader> open_reader(const Path& path) {
  // Arrow's own allocators hold on to what is freed.
  arrow::MemoryPool* pool = arrow::system_memory_pool();
  parquet::ReaderProperties properties(pool);
  properties.enable_buffered_stream();  // Or each column of a row group is read whole.
  properties.set_buffer_size(32 << 10);
  properties.set_page_checksum_verification(true);
  PARQUET_ASSIGN_OR_THROW(auto file, arrow::io::ReadableFile::Open(path.string(), pool));
  return parquet::ParquetFileReader::Open(std::move(file), properties);
}

class ArrowFile final : public ParquetFile {
 public:
  ArrowFile(const Path& path, bool durations_as_ticks)
      : reader_(open_reader(path)),
        layout_(layout_of(*reader_->metadata())),
        wanted_(layout_.columns.size(), true),
        cursors_(layout_.columns.size()),
        cells_(layout_.columns.size()) {
    if (durations_as_ticks) std::ranges::fill(layout_.duration_units, 0);
    const parquet::FileMetaData& facts = *reader_->metadata();
    for (int group = 0; group < facts.num_row_groups(); ++group) {
      const int64_t rows = facts.RowGroup(group)->num_rows();
      if (rows < 0 || starts_.back() + rows > INT64_MAX)
        throw parquet::ParquetException("a row group has an impossible length");
      starts_.push_back(starts_.back() + rows);
    }
    if (std::cmp_less(starts_.back(), facts.num_rows()))
      throw parquet::ParquetException("its row groups lack some of its rows");
  }

  const std::vector<Column>& columns() const override { return layout_.columns; }
  const std::vector<uint64_t>& group_starts() const override { return starts_; }

  void seek(uint64_t row, const std::vector<bool>& wanted) override {
    if (row == row_ && wanted == wanted_) return;
    row_ = row;
    wanted_ = wanted;
    placed_until_ = 0;
  }

  std::span<const Cell> next() override {
    if (row_ >= starts_.back()) return {};
    size_t column = 0;
    try {
      if (row_ >= placed_until_) {
        enter_group();
        for (; column < cursors_.size(); ++column) place_cursor(column);
      }
      for (column = 0; column < cursors_.size(); ++column) {
        if (cursors_[column]) cells_[column] = cursors_[column]->next();
      }
    } catch (const std::exception& error) {
      drop_cursors();
      throw unreadable(column, error);
    }
    ++row_;
    return cells_;
  }

 private:
  void drop_cursors() {
    for (auto& cursor : cursors_) cursor.reset();
    placed_until_ = 0;
  }

  void enter_group() {
    // Find the last row group that starts at or before the row. It is never an empty group.
    const auto after = std::ranges::upper_bound(starts_, row_);
    const auto group = static_cast<int>(after - starts_.begin()) - 1;
    if (std::exchange(group_, group) != group) drop_cursors();
    placed_until_ = *after;
  }

  // A cursor that is behind the row is kept, and with it the column's dictionary.
  void place_cursor(size_t column) {
    const auto row = static_cast<int64_t>(row_ - starts_[group_]);
    const int leaf = layout_.leaves[column];
    const bool wanted = column < wanted_.size() && wanted_[column] && leaf != Layout::kNoLeaf;
    auto& cursor = cursors_[column];
    cells_[column] = {};
    if (cursor && (!wanted || cursor->row() > row)) cursor.reset();
    if (!wanted) return;
    if (!cursor)
      cursor = std::make_unique<Cursor>(*reader_->RowGroup(group_), leaf,
                                        layout_.duration_units[column]);
    cursor->skip_to(row);
  }

  std::unique_ptr<parquet::ParquetFileReader> reader_;
  Layout layout_;
  std::vector<uint64_t> starts_ = {0};
  std::vector<bool> wanted_;
  uint64_t row_ = 0;
  uint64_t placed_until_ = 0;  // Before this row, the cursors need only move on.
  int group_ = -1;
  std::vector<std::unique_ptr<Cursor>> cursors_;  // Null for a column that is not decoded.
  std::vector<Cell> cells_;
};

}  // namespace
}  // namespace columnar

extern "C" ParquetFile* clickmill_open_parquet(const Path& path, bool durations_as_ticks) {
  try {
    return new columnar::ArrowFile(path, durations_as_ticks);
  } catch (const std::exception& error) {
    throw columnar::unreadable(0, error);
  }
}

}  // namespace clickmill
