#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "data/cells/formatting.h"

namespace clickmill {

// Stands between a list's items when it is written as text.
inline constexpr char kItemSeparator = '\x1f';

// What a column's cells are, if its source says so.
enum class ColumnShape {
  kEmpty = -1,  // No cell has a value, which suits a list and a single value alike.
  kSingle,
  kName,  // A single value that is no quantity, though it may look like one.
  kList,
  kUnreadable,
};

// One value of one row: text, or a value that Parquet, a frame or a request gave with its type. A
// typed cell means just what its text would, so that a dataset gives the same model in every
// format. It borrows its text or its items.
class Cell {
 public:
  // As wide as it is so that a cell has no padding: the compiler would copy around that, with
  // overlapping moves that stall the CPU.
  enum class Type : uint32_t { kText, kInteger, kFloat, kDouble, kDate, kTime, kList };

  // The empty text is a cell with no value.
  Cell(std::string_view text = {})
      : text_(text.data()), size_(static_cast<uint32_t>(text.size())) {}
  Cell(const std::string& text) : Cell(std::string_view(text)) {}
  Cell(std::string&&) = delete;  // It would outlive its text.
  Cell(const char* text) : Cell(std::string_view(text)) {}

  static Cell of_integer(int64_t value) { return {Type::kInteger, value}; }
  static Cell of_real(float value) { return of_real(value, Type::kFloat); }
  static Cell of_real(double value) { return of_real(value, Type::kDouble); }
  // These two count from 1970, in UTC.
  static Cell of_date(int64_t days) { return {Type::kDate, days * kSecondsInADay}; }
  static Cell of_time(int64_t seconds, uint32_t nanoseconds) {
    return {Type::kTime, seconds, nanoseconds};
  }
  // `ticks` may be negative or pass the day's end, and a second has `per_second` of them.
  static Cell of_ticks(int64_t days, int64_t ticks, int64_t per_second) {
    const int64_t borrowed = ticks % per_second < 0 ? 1 : 0;
    const int64_t fraction = ticks % per_second + borrowed * per_second;
    return of_time(days * kSecondsInADay + ticks / per_second - borrowed,
                   fraction * (1'000'000'000 / per_second));
  }
  // The number that has the fewest digits among those that round to this 16-bit float.
  static Cell of_half(uint16_t bits);
  // It is in seconds, so that its unit does not matter.
  static Cell of_duration(int64_t ticks, int64_t per_second) {
    return of_real(static_cast<double>(ticks) / static_cast<double>(per_second));
  }
  static Cell of_truth(bool value) { return value ? "true" : "false"; }
  static Cell of_list(std::span<const Cell> items) {
    if (items.empty()) return {};
    Cell cell(Type::kList, 0, static_cast<uint32_t>(items.size()));
    cell.items_ = items.data();
    return cell;
  }

  Type type() const { return type_; }
  bool is_text() const { return type_ == Type::kText; }
  bool is_list() const { return type_ == Type::kList; }
  bool is_date_or_time() const { return type_ == Type::kDate || type_ == Type::kTime; }
  bool empty() const { return is_text() && size_ == 0; }

  // Each of these is only for a cell of that type.
  std::string_view text() const { return {text_, size_}; }
  std::span<const Cell> items() const { return {items_, size_}; }
  double real() const { return real_; }
  int64_t seconds() const { return integer_; }
  uint32_t nanoseconds() const { return size_; }

  // Nothing unless it is a finite number, or the text of one.
  std::optional<double> number() const {
    if (type_ == Type::kInteger) return static_cast<double>(integer_);
    return type_ == Type::kDouble && !std::isinf(real_) ? real_ : parsed_number();
  }
  // Exact, unlike number(). Nothing unless it is a whole number that fits, or starts with one.
  std::optional<int64_t> integer() const {
    return type_ == Type::kInteger ? integer_ : parsed_integer();
  }

  // Returns use(text), with the text that a CSV file would have for this cell.
  template <class Use>
  std::invoke_result_t<Use, std::string_view> with_text(const Use& use) const {
    return is_text() ? use(text()) : with_formatted(use);
  }
  std::string to_string() const {
    return with_text([](std::string_view text) { return std::string(text); });
  }

 private:
  Cell(Type type, int64_t integer, uint32_t size = 0)
      : integer_(integer), size_(size), type_(type) {}

  static Cell of_real(double value, Type type) {
    if (std::isnan(value)) return {};
    Cell cell(type, 0);
    cell.real_ = value;
    return cell;
  }

  std::optional<double> parsed_number() const;
  std::optional<int64_t> parsed_integer() const;
  void format(Text& text) const;
  // Not inlined, so that text does not pay for the buffer.
  template <class Use>
  __attribute__((noinline)) std::invoke_result_t<Use, std::string_view> with_formatted(
      const Use& use) const {
    Text text;
    format(text);
    return use(std::string_view(text.data(), text.size()));
  }

  union {
    const char* text_;
    int64_t integer_;
    double real_;
    const Cell* items_;
  };
  uint32_t size_;
  Type type_ = Type::kText;
};

inline bool may_hold_dots(std::string_view text) {
  return text.find('.') != std::string_view::npos || text.find('+') != std::string_view::npos;
}

// The same for one cell, which is too short to repay a call.
inline bool cell_holds_dots(std::string_view text) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  const auto marks_in = [](uint64_t word) {
    const auto zeros_in = [](uint64_t bytes) { return (bytes - kOnes) & ~bytes & (kOnes << 7); };
    return zeros_in(word ^ ('.' * kOnes)) | zeros_in(word ^ ('+' * kOnes));
  };
  const size_t size = text.size();
  const char* start = text.data();
  if (size > 16) return may_hold_dots(text);
  if (size >= 8)
    return (marks_in(read_at<uint64_t>(start)) | marks_in(read_at<uint64_t>(start + size - 8))) !=
           0;
  if (size >= 4)
    return marks_in(uint64_t{read_at<uint32_t>(start)} << 32 |
                    read_at<uint32_t>(start + size - 4)) != 0;
  return std::ranges::any_of(text, [](char letter) { return letter == '.' || letter == '+'; });
}

// The cells of one row, which it borrows. A row of a text file is left as its reader split it.
class Cells {
 public:
  Cells() = default;
  // `may_hold_dots` is false if no cell has a '.' or a '+', which saves looking in each for a
  // fraction or an exponent.
  explicit Cells(std::span<const std::string_view> texts, bool may_hold_dots = true)
      : texts_(texts.data()), size_(texts.size()), may_hold_dots_(may_hold_dots) {}
  explicit Cells(std::span<const Cell> typed) : typed_(typed.data()), size_(typed.size()) {}

  size_t size() const { return size_; }
  bool may_hold_dots() const { return may_hold_dots_; }
  Cell operator[](size_t column) const {
    return typed_ != nullptr ? typed_[column] : Cell(texts_[column]);
  }
  bool all_empty() const {
    size_t column = 0;
    while (column < size_ && (*this)[column].empty()) ++column;
    return column == size_;
  }

  // Returns use(array of Cell or of string_view), so that a loop over text tests no types.
  template <class Use>
  auto visit(const Use& use) const {
    return typed_ != nullptr ? use(typed_) : use(texts_);
  }

 private:
  const std::string_view* texts_ = nullptr;
  const Cell* typed_ = nullptr;
  size_t size_ = 0;
  bool may_hold_dots_ = true;
};

// The list whose text this is. `items` holds them.
Cell split_items(std::string_view text, std::vector<Cell>& items);

}  // namespace clickmill
