#include "base/text/text.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>

#include <absl/strings/ascii.h>
#include <fast_float/fast_float.h>
#include <fmt/format.h>

namespace clickmill {
namespace {

bool continues_letter(char byte) { return (byte & 0xc0) == 0x80; }

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> costs(b.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char letter : a) {
    size_t diagonal = costs[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const size_t replace = diagonal + (letter == b[j] ? 0 : 1);
      diagonal = costs[j + 1];
      costs[j + 1] = std::min({replace, costs[j] + 1, diagonal + 1});
    }
  }
  return costs.back();
}

}  // namespace

std::string printable(std::string_view text) {
  std::string safe;
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    safe += code < 0x20 || code == 0x7f ? fmt::format("\\x{:02x}", code) : std::string(1, letter);
  }
  return safe;
}

size_t count_letters(std::string_view text) {
  return text.size() - std::ranges::count_if(text, continues_letter);
}

std::string shortened(std::string_view text, size_t most_bytes) {
  if (text.size() <= most_bytes) return std::string(text);
  while (most_bytes > 0 && continues_letter(text[most_bytes])) --most_bytes;
  return fmt::format("{}...", text.substr(0, most_bytes));
}

std::string quoted_text(std::string_view text) {
  constexpr size_t kLongest = 60;
  return fmt::format("\"{}\"", printable(shortened(text, kLongest)));
}

std::string with_commas(uint64_t number) {
  std::string digits = std::to_string(number);
  for (auto at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(at, ",");
  return digits;
}

std::string count_of(uint64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(number), noun, number == 1 ? "" : "s");
}

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const char* end = text.data() + text.size();
  const auto result = fast_float::from_chars(text.data(), end, value);
  if (result.ec != std::errc() || result.ptr != end || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::optional<uint64_t> parse_size(std::string_view text) {
  const size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  std::optional<double> bytes = parse_number(text.substr(0, digits));
  std::string unit = absl::AsciiStrToLower(std::string(text.substr(digits)));
  std::erase(unit, ' ');
  const size_t power = unit.empty() ? std::string::npos : std::string_view("kmgt").find(unit[0]);
  if (!bytes || power == std::string::npos) return std::nullopt;
  unit.erase(0, 1);
  if (!unit.empty() && unit != "i" && unit != "ib" && unit != "b") return std::nullopt;
  *bytes *= std::pow(unit == "b" ? 1000 : 1024, power + 1);
  return *bytes < 0x1p60 ? std::optional<uint64_t>(std::llround(*bytes)) : std::nullopt;
}

std::string size_text(uint64_t bytes) {
  const double mebibytes = static_cast<double>(bytes) / (1 << 20);
  if (mebibytes < 0.1) return fmt::format("{:.1f} KiB", mebibytes * 1024);
  return mebibytes < 1024 ? fmt::format("{:.1f} MiB", mebibytes)
                          : fmt::format("{:.1f} GiB", mebibytes / 1024);
}

std::string duration_text(double seconds) {
  if (seconds < 60) return fmt::format("{:.1f} s", seconds);
  const int64_t whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

std::string suggestion(std::string_view wrong, const std::vector<std::string>& known) {
  // A setting is often typed without its section, or under the wrong one.
  const auto last_part = [](std::string_view name) { return name.substr(name.rfind('.') + 1); };
  const auto distance = [&](std::string_view name) {
    return std::min(edit_distance(wrong, name),
                    1 + edit_distance(last_part(wrong), last_part(name)));
  };
  const auto nearest = std::ranges::min_element(known, {}, distance);
  if (nearest == known.end() || distance(*nearest) > 1 + wrong.size() / 3) return "";
  return fmt::format("; did you mean {}?", printable(*nearest));
}

void tell_user(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

}  // namespace clickmill
