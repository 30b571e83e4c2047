#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace clickmill {

// Whether a spreadsheet would run the cell as a formula.
bool is_formula(std::string_view cell);
// Escapes a cell for CSV. Unless `verbatim` is set, a formula gets an apostrophe in front.
std::string csv_cell(std::string cell, bool verbatim = false);
std::string csv_line(const std::vector<std::string>& cells);

}  // namespace clickmill
