#pragma once

#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "data/cells/cell.h"

namespace clickmill {

// Rows that a caller has in memory, under named columns. Several threads may read it at once.
class Frame {
 public:
  struct Column {
    std::string name;
    ColumnShape shape = ColumnShape::kEmpty;
    bool durations = false;  // Its cells are their seconds.
  };

  virtual ~Frame() = default;

  const std::vector<Column>& columns() const { return columns_; }
  size_t rows() const { return rows_; }

  // Calls `use` for each row from `first` up to `end`. A cell that is not `wanted` may be empty.
  virtual void read(size_t first, size_t end, const std::vector<bool>& wanted,
                    absl::FunctionRef<void(Cells)> use) const = 0;

 protected:
  std::vector<Column> columns_;
  size_t rows_ = 0;
};

// A frame of cells that are given one row after another.
class CellFrame final : public Frame {
 public:
  // There is a cell for each name in each row.
  CellFrame(const std::vector<std::string>& names, size_t rows, std::vector<Cell> cells)
      : cells_(std::move(cells)) {
    rows_ = rows;
    for (const std::string& name : names) columns_.push_back({name});
    for (size_t i = 0; i < cells_.size(); ++i) {
      ColumnShape& shape = columns_[i % names.size()].shape;
      if (!cells_[i].empty() && shape != ColumnShape::kList)
        shape = cells_[i].is_list() ? ColumnShape::kList : ColumnShape::kSingle;
    }
  }

  void read(size_t first, size_t end, const std::vector<bool>& /*wanted*/,
            absl::FunctionRef<void(Cells)> use) const override {
    for (size_t row = first; row < end; ++row)
      use(Cells(std::span(cells_).subspan(row * columns_.size(), columns_.size())));
  }

 private:
  std::vector<Cell> cells_;
};

}  // namespace clickmill
