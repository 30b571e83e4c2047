#pragma once

#include <vector>

#include <parquet/metadata.h>

#include "data/parquet/parquet.h"

namespace clickmill::columnar {

// A file's tree of fields, as the columns of a flat table.
struct Layout {
  static constexpr int kNoLeaf = -1;

  std::vector<ParquetFile::Column> columns;
  std::vector<int> leaves;  // Each column's Parquet leaf index; kNoLeaf if it is unreadable.
  std::vector<int64_t>
      duration_units;  // For a column of durations its ticks in a second, or else 0.
};

Layout layout_of(const parquet::FileMetaData& file);

}  // namespace clickmill::columnar
