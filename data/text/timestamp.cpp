#include "data/text/timestamp.h"

#include <charconv>
#include <chrono>
#include <cmath>

#include <absl/strings/ascii.h>

#include "data/text/cells.h"
#include "data/text/records.h"

namespace clickmill {
namespace {

// Takes parts off the front of a date.
struct DateText {
  std::string_view rest;

  std::string_view digits() {
    const std::string_view taken(rest.begin(), std::ranges::find_if_not(rest, absl::ascii_isdigit));
    rest.remove_prefix(taken.size());
    return taken;
  }

  // The number after one of `marks`, if that is what comes next.
  std::optional<int> number_after(std::string_view marks) {
    DateText after{rest.substr(std::min<size_t>(1, rest.size()))};
    const std::string_view number = after.digits();
    if (number.empty() || number.size() > 4 || marks.find(rest[0]) == std::string_view::npos) {
      return std::nullopt;
    }
    *this = after;
    int value = 0;
    for (const char digit : number) value = 10 * value + (digit - '0');
    return value;
  }

  bool word(std::string_view wanted) {
    const std::string_view next = trimmed(rest);
    if (!same_name(next.substr(0, wanted.size()), wanted)) return false;
    rest = next.substr(wanted.size());
    return true;
  }

  int64_t nanoseconds() {
    if (!word(".")) return 0;
    std::string fraction(digits());
    fraction.resize(9, '0');
    return std::stoll(fraction);
  }

  int offset_minutes() {
    rest = trimmed(rest);
    if (word("Z") || word("UTC") || rest.empty()) return 0;
    const int sign = rest[0] == '-' ? -1 : 1;
    const bool joined = rest.size() == 5;  // As in +0530.
    const int first = number_after("+-").value_or(0);
    return sign *
           (joined ? first / 100 * 60 + first % 100 : first * 60 + number_after(":").value_or(0));
  }
};

std::optional<Timestamp> parse_date(std::string_view cell) {
  DateText text{cell};
  const std::string_view year = text.digits();
  const std::optional<int> month = text.number_after("-/.");
  const int day = text.number_after("-/.").value_or(1);
  if (year.size() != 4 || !month || *month > 12 || day > 31) return std::nullopt;
  const auto date = std::chrono::year(static_cast<int>(*parse_number(year))) / *month / day;
  int hour = text.number_after("T ").value_or(0);
  const int minute = text.number_after(":").value_or(0);
  const int second = text.number_after(":").value_or(0);
  const int64_t nanoseconds = text.nanoseconds();
  if (text.word("AM")) hour %= 12;
  if (text.word("PM")) hour = hour % 12 + 12;
  const int offset = text.offset_minutes();
  if (!date.ok() || hour > 24 || minute > 59 || second > 60 || !text.rest.empty()) {
    return std::nullopt;
  }
  const int64_t days = std::chrono::sys_days(date).time_since_epoch().count();
  return Timestamp{true,
                   static_cast<double>(((days * 24 + hour) * 60 + minute - offset) * 60 + second),
                   nanoseconds};
}

}  // namespace

std::optional<Timestamp> parse_timestamp(std::string_view cell) {
  const std::optional<double> number = parse_number(cell);
  if (!number) return parse_date(cell);
  Timestamp timestamp{false, *number + 0.0};  // Adding 0.0 turns -0 into 0.
  if (std::abs(*number) >= 0x1p53) {
    std::from_chars(cell.data(), cell.data() + cell.size(), timestamp.fine);
  }
  return timestamp;
}

std::optional<Hour> parse_hour(std::string_view cell) {
  cell = without_zero_fraction(cell);
  if ((cell.size() != 8 && cell.size() != 10) ||
      cell.find_first_not_of("0123456789") != std::string_view::npos) {
    return std::nullopt;
  }
  const auto digits = static_cast<uint64_t>(*parse_number(cell));
  const auto year = static_cast<int>(digits / 1'000'000) + (cell.size() == 8 ? 2000 : 0);
  const std::chrono::year_month_day day(std::chrono::year(year),
                                        std::chrono::month(digits / 10'000 % 100),
                                        std::chrono::day(digits / 100 % 100));
  if (!day.ok() || digits % 100 > 23) return std::nullopt;
  return Hour{std::chrono::weekday(day).c_encoding(), static_cast<unsigned>(digits % 100)};
}

std::optional<Hour> hour_of_time(std::string_view cell) {
  constexpr double kEarliest = 1e8;  // Below it, a number is more likely YYYYMMDD.
  constexpr double kLatest = 7.3e9;
  const std::optional<Timestamp> timestamp = parse_timestamp(cell);
  if (!timestamp) return std::nullopt;
  double seconds = timestamp->value;
  if (!timestamp->is_date) {
    for (int finer = 0; finer < 3 && seconds > kLatest; ++finer) seconds /= 1000;
    if (seconds < kEarliest || seconds > kLatest) return std::nullopt;
  }
  const std::chrono::sys_seconds time{std::chrono::seconds(std::llround(std::floor(seconds)))};
  const auto day = std::chrono::floor<std::chrono::days>(time);
  return Hour{std::chrono::weekday(day).c_encoding(),
              static_cast<unsigned>((time - day) / std::chrono::hours(1))};
}

}  // namespace clickmill
