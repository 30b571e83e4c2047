#include "data/cells/formatting.h"

#include <cmath>

#include <absl/time/civil_time.h>
#include <fmt/compile.h>

namespace clickmill {
namespace {

template <class Real>
void format_any_real(Text& text, Real value) {
  if (std::isnan(value)) return;
  // Counts are often stored as floats, so they get the quick way.
  if (!std::signbit(value) && value < 1e18) {
    const auto whole = static_cast<int64_t>(value);
    if (static_cast<Real>(whole) == value) return format_integer(text, whole);
  }
  if (value == std::trunc(value)) {
    fmt::format_to(fmt::appender(text), "{:.0f}", value);
  } else {
    // fmt turns to an exponent below 0.0001, as Python does, and so pandas's CSV.
    fmt::format_to(fmt::appender(text), FMT_COMPILE("{}"), value);
  }
}

}  // namespace

void format_real(Text& text, float value) { format_any_real(text, value); }
void format_real(Text& text, double value) { format_any_real(text, value); }

// Arrow's own ToString gives small values an exponent.
void format_decimal(Text& text, std::string_view integer, int scale) {
  if (integer.starts_with('-')) {
    text.push_back('-');
    integer.remove_prefix(1);
  }
  const auto whole = std::max<ptrdiff_t>(0, std::ssize(integer) - scale);
  text.append(whole > 0 ? integer.substr(0, whole) : "0");
  if (scale > 0) fmt::format_to(fmt::appender(text), ".{:0>{}}", integer.substr(whole), scale);
}

// std::chrono's years wrap at 32,767, and some writers store "infinity" as the largest value.
void format_date(Text& text, int64_t days) {
  const absl::CivilDay day = absl::CivilDay(1970, 1, 1) + days;
  fmt::format_to(fmt::appender(text), FMT_COMPILE("{:04}-{:02}-{:02}"), day.year(), day.month(),
                 day.day());
}

void format_time(Text& text, int64_t ticks, int64_t per_second) {
  const int64_t seconds = ticks / per_second;
  fmt::format_to(fmt::appender(text), FMT_COMPILE("{:02}:{:02}:{:02}"), seconds / 3600,
                 seconds / 60 % 60, seconds % 60);
  // Without trailing zeros, a timestamp is formatted the same whatever its unit.
  int64_t rest = ticks % per_second;
  if (rest > 0) text.push_back('.');
  for (; rest > 0; rest %= per_second) {
    per_second /= 10;
    text.push_back(static_cast<char>('0' + rest / per_second));
  }
}

void format_timestamp(Text& text, int64_t seconds, int64_t nanoseconds) {
  constexpr int64_t kPerSecond = 1'000'000'000;
  const int64_t borrowed = seconds % kSecondsInADay < 0 ? 1 : 0;
  format_date(text, seconds / kSecondsInADay - borrowed);
  text.push_back(' ');
  const int64_t of_day = seconds % kSecondsInADay + borrowed * kSecondsInADay;
  format_time(text, of_day * kPerSecond + nanoseconds, kPerSecond);
}

void format_uuid(Text& text, const uint8_t* bytes) {
  for (int i = 0; i < 16; ++i) {
    if (i == 4 || i == 6 || i == 8 || i == 10) text.push_back('-');
    fmt::format_to(fmt::appender(text), FMT_COMPILE("{:02x}"), bytes[i]);
  }
}

}  // namespace clickmill
