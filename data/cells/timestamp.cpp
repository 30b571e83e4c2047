#include "data/cells/timestamp.h"

#include <chrono>
#include <cmath>

#include <absl/strings/ascii.h>

#include "data/cells/parsing.h"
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
    const size_t length = rest.size();
    const int first = number_after("+-").value_or(0);
    const std::optional<int> minutes = number_after(":");
    const bool joined = !minutes && length > 3;  // As in +0530.
    return sign * (joined ? first / 100 * 60 + first % 100 : first * 60 + minutes.value_or(0));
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

std::optional<Timestamp> parse_timestamp(Cell cell) {
  if (cell.is_date_or_time()) {
    // As in text, a year has four digits. Some writers store "infinity" as the largest time.
    constexpr int64_t kYear0 = -62'167'219'200;
    constexpr int64_t kYear10000 = 253'402'300'800;
    if (cell.seconds() < kYear0 || cell.seconds() >= kYear10000) return std::nullopt;
    return Timestamp{true, static_cast<double>(cell.seconds()), cell.nanoseconds()};
  }
  const std::optional<double> number = cell.number();
  if (!number) return cell.is_text() ? parse_date(cell.text()) : std::nullopt;
  // Adding 0.0 turns -0 into 0.
  return Timestamp{false, *number + 0.0,
                   std::abs(*number) >= 0x1p53 ? cell.integer().value_or(0) : 0};
}

std::optional<Hour> parse_hour(Cell cell) {
  const int64_t digits = cell.integer().value_or(0);
  size_t length = 0;
  if (!cell.is_text()) {
    for (int64_t rest = digits; rest > 0; rest /= 10) ++length;
  } else {
    const std::string_view text = without_zero_fraction(cell.text());
    length = text.find_first_not_of("0123456789") == std::string_view::npos ? text.size() : 0;
  }
  if (length != 8 && length != 10) return std::nullopt;
  const auto year = static_cast<int>(digits / 1'000'000) + (length == 8 ? 2000 : 0);
  const std::chrono::year_month_day day(std::chrono::year(year),
                                        std::chrono::month(digits / 10'000 % 100),
                                        std::chrono::day(digits / 100 % 100));
  if (!day.ok() || digits % 100 > 23) return std::nullopt;
  return Hour{std::chrono::weekday(day).c_encoding(), static_cast<unsigned>(digits % 100)};
}

std::optional<Hour> hour_of_time(Cell cell) {
  const std::optional<Timestamp> timestamp = parse_timestamp(cell);
  if (!timestamp) return std::nullopt;
  double seconds = timestamp->value;
  if (!timestamp->is_date) {
    for (int finer = 0; finer < 3 && seconds > rules::kLatestUnixTime; ++finer) seconds /= 1000;
    if (seconds < rules::kEarliestUnixTime || seconds > rules::kLatestUnixTime) return std::nullopt;
  }
  const std::chrono::sys_seconds time{std::chrono::seconds(std::llround(std::floor(seconds)))};
  const auto day = std::chrono::floor<std::chrono::days>(time);
  return Hour{std::chrono::weekday(day).c_encoding(),
              static_cast<unsigned>((time - day) / std::chrono::hours(1))};
}

}  // namespace clickmill
