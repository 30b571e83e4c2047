// Reads the values of an array of Arrow's C data interface as cells, whatever its type.
#pragma once

#include <forward_list>
#include <functional>

#include <arrow/c/abi.h>

#include "data/cells/cell.h"

namespace clickmill {

// Holds what cells borrow, where their source does not: the items of lists, and text that was made.
class CellStorage {
 public:
  Cell keep(std::string_view text) { return texts_.emplace_front(text); }
  Cell keep(std::vector<Cell> items) {
    return Cell::of_list(lists_.emplace_front(std::move(items)));
  }
  void clear() {
    texts_.clear();
    lists_.clear();
  }

 private:
  std::forward_list<std::string> texts_;
  std::forward_list<std::vector<Cell>> lists_;
};

// The index does not include the array's own offset.
using CellReader = std::function<Cell(const ArrowArray& array, int64_t index, CellStorage&)>;

// Empty for a type that no cell can hold, such as a map or a list of lists.
CellReader cell_reader(const ArrowSchema& field);

ColumnShape shape_of(const ArrowSchema& field);
bool holds_durations(const ArrowSchema& field);

inline bool bit_at(const void* bits, int64_t position) {
  return (static_cast<const uint8_t*>(bits)[position >> 3] >> (position & 7) & 1) != 0;
}

inline bool is_null(const ArrowArray& array, int64_t index) {
  return array.null_count != 0 && array.buffers[0] != nullptr &&
         !bit_at(array.buffers[0], array.offset + index);
}

}  // namespace clickmill
