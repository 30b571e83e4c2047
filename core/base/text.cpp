#include "core/base/text.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>

#include <fast_float/fast_float.h>
#include <fmt/format.h>

namespace clickmill {
namespace {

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

std::string quoted_text(std::string_view text) {
  constexpr size_t kLongest = 60;
  return fmt::format("\"{}{}\"", printable(text.substr(0, kLongest)),
                     text.size() > kLongest ? "..." : "");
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
