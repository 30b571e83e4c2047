#include "base/text/csv.h"

#include <absl/strings/str_replace.h>

#include "base/text/text.h"

namespace clickmill {

bool is_formula(std::string_view cell) {
  return cell.substr(0, 1).find_first_of("=+-@\t\r") == 0 && !parse_number(cell);
}

std::string csv_cell(std::string cell, bool verbatim) {
  if (!verbatim && is_formula(cell)) cell.insert(0, "'");
  if (cell.find_first_of("\",;\t\r\n") == std::string::npos) return cell;
  return '"' + absl::StrReplaceAll(cell, {{"\"", "\"\""}}) + '"';
}

std::string csv_line(const std::vector<std::string>& cells) {
  std::string line;
  for (const std::string& cell : cells) line += csv_cell(cell) + ',';
  line.back() = '\n';
  return line;
}

}  // namespace clickmill
