#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/os/file.h"
#include "data/cells/cell.h"

namespace clickmill {

// A Parquet file's rows, as typed cells. One thread at a time may use it. A damaged file throws a
// CellError that gives only the cause; the caller adds the path and the row.
class ParquetFile {
 public:
  struct Column {
    std::string name;
    ColumnShape shape = ColumnShape::kSingle;
  };

  static std::unique_ptr<ParquetFile> open(const Path& path, bool durations_as_ticks = false);
  virtual ~ParquetFile() = default;

  virtual const std::vector<Column>& columns() const = 0;
  // The first row of each row group, and then the number of rows.
  virtual const std::vector<uint64_t>& group_starts() const = 0;

  // Moves to `row`. From then on, only the `wanted` columns are decoded, and others are empty.
  virtual void seek(uint64_t row, const std::vector<bool>& wanted) = 0;
  // A cell for each column, which lasts until the next call; none after the last row.
  virtual std::span<const Cell> next() = 0;
};

// The one entry of libclickmill_parquet.so. The caller owns the file.
extern "C" ParquetFile* clickmill_open_parquet(const Path& path, bool durations_as_ticks);

}  // namespace clickmill
