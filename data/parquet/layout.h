#pragma once

#include <vector>

#include <parquet/schema.h>

#include "data/parquet/parquet.h"

namespace clickmill::columnar {

// A file's tree of fields, as the columns of a flat table.
struct Layout {
  static constexpr int kNoLeaf = -1;

  std::vector<ParquetFile::Column> columns;
  std::vector<int> leaves;  // Parquet's number for each; kNoLeaf for one that is unreadable.
};

Layout layout_of(const parquet::SchemaDescriptor& schema);

}  // namespace clickmill::columnar
