// What a cell's text means. Saved models depend on these rules.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <string_view>

#include <absl/strings/match.h>

#include "core/base/text.h"

namespace clickmill {

inline bool same_name(std::string_view a, std::string_view b) {
  return absl::EqualsIgnoreCase({a.data(), a.size()}, {b.data(), b.size()});
}

inline bool is_missing(std::string_view cell) {
  if (cell.size() > 4) return false;
  return cell.empty() || cell == "NA" || cell == "\\N" || same_name(cell, "NaN") ||
         same_name(cell, "null");
}

// Among numbers, these can mean nothing else.
inline bool is_missing_number(std::string_view cell) {
  return is_missing(cell) || same_name(cell, "N/A") || cell == "#N/A" || cell == "None";
}

// "260.0" as "260": a column of whole numbers turns into floats when a tool meets a missing cell.
inline std::string_view without_zero_fraction(std::string_view cell) {
  const size_t dot = cell.find_last_not_of('0');
  if (dot == std::string_view::npos || dot == 0 || dot + 1 == cell.size() || cell[dot] != '.') {
    return cell;
  }
  const std::string_view whole = cell.substr(0, dot);
  const size_t sign = whole.starts_with('-') ? 1 : 0;
  return whole.find_first_not_of("0123456789", sign) == std::string_view::npos ? whole : cell;
}

inline constexpr float kNoLabel = std::numeric_limits<float>::quiet_NaN();

// 1 for a click, 0 for none.
inline std::optional<float> parse_label(std::string_view cell) {
  if (cell.size() == 1 && (cell[0] & ~1) == '0') return static_cast<float>(cell[0] & 1);
  const std::optional<double> number = parse_number(cell);
  if (number == 1.0 || same_name(cell, "true")) return 1;
  if (number == 0.0 || number == -1.0 || same_name(cell, "false")) return 0;
  return std::nullopt;
}

}  // namespace clickmill
