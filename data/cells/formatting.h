// Formats typed values as a text file would hold them. Keys are hashes of this text, so
// saved models depend on these rules.
#pragma once

#include <charconv>
#include <cstdint>
#include <string_view>

#include <fmt/format.h>

namespace clickmill {

using Text = fmt::memory_buffer;

inline constexpr int64_t kSecondsInADay = 86'400;

template <class Integer>
void format_integer(Text& text, Integer value) {
  constexpr size_t kLongest = 20;
  text.reserve(text.size() + kLongest);
  text.resize(std::to_chars(text.end(), text.end() + kLongest, value).ptr - text.data());
}

// Writes the shortest digits that round-trip, but every digit of a whole number, and nothing for
// NaN.
void format_real(Text& text, float value);
void format_real(Text& text, double value);

// `integer` times 10^-scale, with `scale` digits after the point.
void format_decimal(Text& text, std::string_view integer, int scale);

// Days and seconds count from 1970-01-01. A second has `per_second` ticks, which is a power of ten.
void format_date(Text& text, int64_t days);
void format_time(Text& text, int64_t ticks, int64_t per_second);
void format_timestamp(Text& text, int64_t seconds, int64_t nanoseconds);

void format_uuid(Text& text, const uint8_t* bytes);

}  // namespace clickmill
