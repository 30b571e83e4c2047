// Decodes a Parquet column's pages to cells, a batch at a time, whatever the column's type.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include <parquet/column_reader.h>
#include <parquet/schema.h>

#include "data/cells/cell.h"

namespace clickmill::columnar {

// An entry is a value, a null or an empty list. Only in a list does a row have more than one.
struct Entries {
  static constexpr int kMost = 256;  // So that the entries of all columns fit in the L2 cache.

  int64_t count = 0;
  // Parquet's definition levels. An entry below the column's maximum level has no value.
  std::array<int16_t, kMost> definitions{};
  std::array<int16_t, kMost> repetitions{};  // Repetition levels; 0 starts a row.
  std::array<Cell, kMost> cells;
};

class Decoder {
 public:
  // can_decode(column) must be true.
  static std::unique_ptr<Decoder> make(const parquet::ColumnDescriptor& column,
                                       std::unique_ptr<parquet::PageReader> pages,
                                       int64_t duration_unit);
  virtual ~Decoder() = default;

  // Loads the next page if this one is used up.
  virtual bool has_next() = 0;
  // Returns how many entries there were to skip.
  virtual int64_t skip(int64_t count) = 0;
  // Fills all but the cells, from one page. The count is 0 at the end.
  virtual void read(Entries& entries) = 0;
  // Fills the cells of the entries last read. They last until any other call.
  virtual void fill_cells(Entries& entries) = 0;
};

bool can_decode(const parquet::ColumnDescriptor& column);

}  // namespace clickmill::columnar
