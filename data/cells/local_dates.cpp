#include "data/cells/local_dates.h"

#include <array>
#include <charconv>

#include <fmt/format.h>

#include "data/cells/parsing.h"
#include "data/cells/timestamp.h"
#include "data/text/records.h"

namespace clickmill {
namespace {

// Takes a number of `least` to `most` digits off the front of `text`.
std::optional<int> take_number(std::string_view& text, size_t least, size_t most) {
  const size_t digits = std::min(text.size(), text.find_first_not_of("0123456789"));
  if (digits < least || digits > most) return std::nullopt;
  int number = 0;
  std::from_chars(text.data(), text.data() + digits, number);
  text.remove_prefix(digits);
  return number;
}

std::optional<int> take_month_name(std::string_view& text, char mark) {
  if (text.empty() || text[0] <= '9') return std::nullopt;
  const std::string_view word = text.substr(0, text.find(mark));
  for (int month = 0; month < std::ssize(rules::kMonthNames); ++month) {
    if (word.size() < 3 || !same_name(word, rules::kMonthNames[month].substr(0, word.size())))
      continue;
    text.remove_prefix(word.size());
    return month + 1;
  }
  return std::nullopt;
}

}  // namespace

std::optional<YearLastDate> YearLastDate::parse(std::string_view cell) {
  if (const std::optional<int> month = take_month_name(cell, ' ')) {  // As in Mar 4, 2024.
    cell = trimmed(cell);
    const std::optional<int> day = take_number(cell, 1, 2);
    cell = trimmed(cell.substr(cell.starts_with(',') ? 1 : 0));
    const std::optional<int> year = take_number(cell, 4, 4);
    if (!day || !year) return std::nullopt;
    return YearLastDate{*day, *month, *year, false, true, cell};
  }
  const std::optional<int> first = take_number(cell, 1, 2);
  if (!first || cell.find_first_of("/-. ") != 0) return std::nullopt;
  const char mark = cell[0];
  cell.remove_prefix(1);
  const std::optional<int> named = take_month_name(cell, mark);
  const std::optional<int> second = named || mark == ' ' ? named : take_number(cell, 1, 2);
  if (!second || !cell.starts_with(mark)) return std::nullopt;
  cell.remove_prefix(1);
  std::optional<int> year = take_number(cell, 4, 4);
  const bool short_year = !year;
  // 1.2.30 and 1-2-30 are more likely codes.
  if (short_year && (named || mark == '/' || cell.find(':') != std::string_view::npos))
    year = take_number(cell, 2, 2);
  if (!year || (!short_year && (*year < rules::kEarliestYear || *year > rules::kLatestYear)))
    return std::nullopt;
  if (short_year) *year += *year < rules::kTwoDigitYearPivot ? 2000 : 1900;
  return YearLastDate{*first, *second, *year, short_year, named || mark == '.', cell};
}

std::string YearLastDate::with_year_first(bool day_first) const {
  day_first = day_first || known_day_first;
  const std::string_view clock = time.substr(std::min(time.size(), time.find_first_not_of(",:T ")));
  const char* gap = clock.empty() || clock.size() == time.size() ? "" : " ";
  return fmt::format("{}-{}-{}{}{}", year, day_first ? second : first, day_first ? first : second,
                     gap, clock);
}

std::optional<std::string> with_date_separators(std::string_view digits) {
  digits = without_zero_fraction(digits);
  if (digits.size() < 8 || digits.size() > 14 || digits.size() % 2 != 0 ||
      digits.find_first_not_of("0123456789") != std::string_view::npos)
    return std::nullopt;
  const auto separated = [](std::string date) -> std::optional<std::string> {
    const int year = std::stoi(date.substr(0, 4));
    if (year < rules::kEarliestYear || year > rules::kLatestYear) return std::nullopt;
    for (size_t at = date.size() - 2; at >= 4; at -= 2)
      date.insert(at, at < 8 ? "-" : at == 8 ? " " : ":");
    return parse_timestamp(date) ? std::optional(date) : std::nullopt;
  };
  const std::optional<std::string> date = separated(std::string(digits));
  return date || digits.size() > 8 ? date : separated("20" + std::string(digits));
}

}  // namespace clickmill
