// Typed cells as bytes, so that rows of Parquet can be sent to a worker with their types. They take
// about as much room as their text would.
#pragma once

#include <string>

#include "data/cells/cell.h"

namespace clickmill {

// Appends them.
void pack_cells(std::span<const Cell> cells, std::string& bytes);

// Takes a cell off the front of `bytes`, which it borrows. `items` holds those of a list.
Cell unpack_cell(std::string_view& bytes, std::vector<Cell>& items);

}  // namespace clickmill
