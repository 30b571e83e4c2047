#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "base/text/text.h"

namespace clickmill {

// Lines up the cells of a table for a terminal. `sides` has l or r for each column.
inline std::string table_text(const std::vector<std::vector<std::string>>& rows,
                              std::string_view sides) {
  std::vector<size_t> widths(sides.size());
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], count_letters(printable(row[i])));
  }
  std::string text;
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string cell = printable(row[i]);
      const std::string padding(widths[i] - count_letters(cell), ' ');
      text += (sides[i] == 'l' ? cell + padding : padding + cell) + "  ";
    }
    text.resize(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace clickmill
