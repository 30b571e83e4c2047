#include "data/cells/parsing.h"

#include <absl/strings/ascii.h>

namespace clickmill {
namespace {

// A space, a no-break space in UTF-8 and in Latin-1, a narrow one, and the Swiss apostrophe.
constexpr std::string_view kSpaces[] = {" ", "\xc2\xa0", "\xa0", "\xe2\x80\xaf", "'"};

// Drops each `mark` that stands a multiple of three digits before `end`.
void drop_thousands_marks(std::string& number, size_t end, std::string_view mark) {
  for (size_t group = 3 + mark.size(); end > group; end -= group) {
    if (number.compare(end - group, mark.size(), mark) != 0) return;
    number.erase(end - group, mark.size());
  }
}

}  // namespace

std::optional<std::string> with_decimal_point(std::string_view cell) {
  const size_t comma = cell.find(',');
  if (comma == std::string_view::npos || comma + 1 == cell.size()) return std::nullopt;
  std::string number(cell);
  const auto point = [&] { return number.size() - (cell.size() - comma); };
  number[comma] = '.';
  drop_thousands_marks(number, point(), ".");
  for (const std::string_view space : kSpaces) drop_thousands_marks(number, point(), space);
  return parse_number(number) ? std::optional(number) : std::nullopt;
}

std::optional<std::string> without_spaced_thousands(std::string_view cell) {
  if (cell.size() < 5 || absl::ascii_isdigit(cell[cell.size() - 4])) return std::nullopt;
  std::string number(cell);
  for (const std::string_view space : kSpaces) drop_thousands_marks(number, number.size(), space);
  return number.size() < cell.size() && parse_number(number) ? std::optional(number) : std::nullopt;
}

}  // namespace clickmill
