// Cells that hold several numbers: a typed list, or text such as [0.12, 0.5] or 0.12;0.5.
#pragma once

#include <vector>

#include "data/cells/cell.h"

namespace clickmill {

// Appends the cell's numbers. It stops and returns false at an item that is not a finite float.
bool append_vector(Cell cell, std::vector<float>& numbers);

// Whether text is such a cell, with a fraction in it. Whole numbers are more often names.
bool is_vector_text(std::string_view cell);

}  // namespace clickmill
