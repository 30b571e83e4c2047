#pragma once

#include <vector>

#include "data/parquet/parquet.h"
#include "tests/support/files.h"

namespace clickmill {

inline Words next_row(ParquetFile& file) {
  Words texts;
  for (const Cell& cell : file.next()) texts.push_back(cell.to_string());
  return texts;
}

inline std::vector<Words> rows_of(const Path& path) {
  const auto file = ParquetFile::open(path);
  std::vector<Words> rows;
  for (Words row; !(row = next_row(*file)).empty();) rows.push_back(row);
  return rows;
}

}  // namespace clickmill
