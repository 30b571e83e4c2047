// What a cell means. Saved models depend on these rules.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

#include <absl/strings/match.h>

#include "base/hash.h"
#include "base/text/text.h"
#include "data/cells/cell.h"
#include "data/cells/cell_rules.h"

namespace clickmill {

inline bool same_name(std::string_view a, std::string_view b) {
  return absl::EqualsIgnoreCase({a.data(), a.size()}, {b.data(), b.size()});
}

template <size_t count>
inline bool is_among(std::string_view text, const rules::Words<count>& words) {
  return std::apply([&](auto... word) { return ((text == word) || ...); }, words);
}

template <size_t count>
inline bool is_among_in_any_case(std::string_view text, const rules::Words<count>& words) {
  return std::apply([&](auto... word) { return (same_name(text, word) || ...); }, words);
}

inline bool is_missing(Cell cell) {
  if (!cell.is_text() || cell.text().size() > rules::kLongestMarker) return false;
  return is_among(cell.text(), rules::kMissingMarkers) ||
         is_among_in_any_case(cell.text(), rules::kMissingMarkersAnyCase);
}

// In a numeric column, further markers can only mean a missing value.
inline bool is_missing_number(Cell cell) {
  return cell.is_text() && (is_missing(cell) || is_among(cell.text(), rules::kAbsentWords) ||
                            is_among_in_any_case(cell.text(), rules::kAbsentWordsAnyCase));
}

// "260.0" as "260": a column of whole numbers turns into floats when a tool meets a missing cell.
inline std::string_view without_zero_fraction(std::string_view cell, char mark = '.') {
  const size_t dot = cell.find_last_not_of('0');
  if (dot == std::string_view::npos || dot == 0 || dot + 1 == cell.size() || cell[dot] != mark) {
    return cell;
  }
  const std::string_view whole = cell.substr(0, dot);
  const size_t sign = whole.starts_with('-') ? 1 : 0;
  return whole.find_first_not_of("0123456789", sign) == std::string_view::npos ? whole : cell;
}

// Hashes a cell as an identifier, so that "260" and "260.0" agree. Returns nullopt for a missing
// cell.
inline std::optional<uint64_t> name_hash(Cell cell, uint64_t seed = 0) {
  if (is_missing(cell)) return std::nullopt;
  return cell.with_text(
      [&](std::string_view text) { return hash_bytes(without_zero_fraction(text), seed); });
}

inline bool has_decimal_point(std::string_view cell) {
  return cell.find('.') != std::string_view::npos && parse_number(cell);
}

// "3,5" as "3.5", and "1.694,87" or "1 694,87" as "1694.87". Nothing unless it is such a number.
std::optional<std::string> with_decimal_point(std::string_view cell);

// The same for a whole number whose thousands are set apart by spaces, such as "1 694".
std::optional<std::string> without_spaced_thousands(std::string_view cell);

inline std::optional<bool> parse_truth(std::string_view cell) {
  if (is_among_in_any_case(cell, rules::kTrueWords)) return true;
  return is_among_in_any_case(cell, rules::kFalseWords) ? std::optional(false) : std::nullopt;
}

// Any usual way to write yes or no, of which 0 and 1 may be typed or have a zero fraction.
inline std::optional<bool> parse_flag(Cell cell) {
  const std::string_view text = cell.is_text() ? cell.text() : "";
  if (text.size() == 1 && (text[0] & ~1) == '0') return text[0] == '1';
  if (const std::optional<double> number = cell.number())
    return *number == 0 || *number == 1 ? std::optional(*number == 1) : std::nullopt;
  if (is_among_in_any_case(text, rules::kYesWords)) return true;
  if (is_among_in_any_case(text, rules::kNoWords)) return false;
  return parse_truth(text);
}

// As pandas, Spark and psql write a list.
inline bool is_bracketed(std::string_view cell) {
  return cell.size() > 1 && ((cell.front() == '[' && cell.back() == ']') ||
                             (cell.front() == '{' && cell.back() == '}'));
}

inline bool is_label_name(std::string_view name) {
  return same_name(name, "label") || same_name(name, "click") || same_name(name, "clicked");
}

inline constexpr float kNoLabel = std::numeric_limits<float>::quiet_NaN();

// 1 for a click, 0 for none.
inline std::optional<float> parse_label(Cell cell) {
  if (const std::optional<bool> flag = parse_flag(cell)) return *flag ? 1 : 0;
  return cell.number() == -1.0 ? std::optional(0.0F) : std::nullopt;
}

// For a message.
inline std::string quoted_cell(Cell cell) {
  std::string text = cell.to_string();
  if (!cell.is_list()) return quoted_text(text);
  std::ranges::replace(text, kItemSeparator, ',');
  return quoted_text("[" + text + "]");
}

}  // namespace clickmill
