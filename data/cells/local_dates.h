// Dates that do not start with the year, or have no separators. Each becomes one that does.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace clickmill {

// Such as 04/03/2024 14:30, 4.3.2024, 3/4/24 2:30 PM, 04-Mar-2024 or Mar 4, 2024.
struct YearLastDate {
  int first;
  int second;
  int year;
  bool short_year;
  bool known_day_first;   // Its month has a name, or it is written with points.
  std::string_view time;  // All that follows the year.

  static std::optional<YearLastDate> parse(std::string_view cell);
  std::string with_year_first(bool day_first) const;
};

// YYYYMMDD, with any of HH, MM and SS after it, or YYMMDDHH. Nothing unless it is a real time.
std::optional<std::string> with_date_separators(std::string_view digits);

}  // namespace clickmill
