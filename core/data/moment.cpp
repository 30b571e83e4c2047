#include "core/data/moment.h"

#include <charconv>
#include <chrono>
#include <cmath>

#include "core/data/cells.h"
#include "core/data/records.h"

namespace clickmill {
namespace {

// Takes parts off the front of a date.
struct DateText {
  std::string_view rest;

  std::string_view digits() {
    const std::string_view taken = rest.substr(0, rest.find_first_not_of("0123456789"));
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
    return static_cast<int>(*parse_number(number));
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

std::optional<Moment> parse_date(std::string_view cell) {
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
  return Moment{true,
                static_cast<double>(((days * 24 + hour) * 60 + minute - offset) * 60 + second),
                nanoseconds};
}

}  // namespace

std::optional<Moment> parse_moment(std::string_view cell) {
  const std::optional<double> number = parse_number(cell);
  if (!number) return parse_date(cell);
  Moment moment{false, *number + 0.0};  // Which turns -0 into 0.
  if (std::abs(*number) >= 0x1p53) {
    std::from_chars(cell.data(), cell.data() + cell.size(), moment.fine);
  }
  return moment;
}

}  // namespace clickmill
