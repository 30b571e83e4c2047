#include "data/cells/cell.h"

#include <array>
#include <charconv>

#include <Eigen/Core>

#include "base/text/text.h"

namespace clickmill {
namespace {

// The double that a float's shortest digits stand for: 3.9, and not 3.9000000953. That is what a
// CSV file of the same table would give, and the two could fall in different buckets. Nothing if it
// cannot be found by exact arithmetic.
std::optional<double> shortest_decimal(float value) {
  constexpr auto kPowers = [] {
    std::array<double, 23> exact = {1};
    for (size_t i = 1; i < exact.size(); ++i) exact[i] = 10 * exact[i - 1];
    return exact;
  }();
  if (value == std::trunc(value)) return value;
  // Up to 6 digits always survive in a float, and 9 are always enough.
  size_t places = 0;
  while (places < kPowers.size() && std::abs(value) * kPowers[places] < 1e5) ++places;
  for (; places < kPowers.size(); ++places) {
    const double rounded = std::nearbyint(value * kPowers[places]) / kPowers[places];
    if (static_cast<float>(rounded) == value) return rounded;
  }
  return std::nullopt;
}

}  // namespace

Cell Cell::of_half(uint16_t bits) {
  const auto half = Eigen::numext::bit_cast<Eigen::half>(bits);
  const double value = static_cast<float>(half);
  if (!std::isfinite(value) || value == std::trunc(value)) return of_real(value);
  for (double power = 1;; power *= 10) {
    const double rounded = std::nearbyint(value * power) / power;
    if (Eigen::half(rounded) == half) return of_real(rounded);
  }
}

std::optional<double> Cell::parsed_number() const {
  if (is_text()) return parse_number(text());
  if (type_ != Type::kFloat || std::isinf(real_)) return std::nullopt;
  const std::optional<double> shortest = shortest_decimal(static_cast<float>(real_));
  return shortest ? shortest : with_text(parse_number);
}

std::optional<int64_t> Cell::parsed_integer() const {
  if (is_text()) {
    int64_t value = 0;
    const bool fits = std::from_chars(text_, text_ + size_, value).ec == std::errc();
    return fits ? std::optional(value) : std::nullopt;
  }
  const std::optional<double> value = number();
  if (!value || *value != std::trunc(*value) || *value < -0x1p63 || *value >= 0x1p63)
    return std::nullopt;
  return static_cast<int64_t>(*value);
}

void Cell::format(Text& text) const {
  const auto format_single = [&](const Cell& cell) {
    switch (cell.type_) {
      case Type::kInteger:
        return format_integer(text, cell.integer_);
      case Type::kFloat:
        return format_real(text, static_cast<float>(cell.real_));
      case Type::kDouble:
        return format_real(text, cell.real_);
      case Type::kDate:
        return format_date(text, cell.integer_ / kSecondsInADay);
      case Type::kTime:
        return format_timestamp(text, cell.integer_, cell.size_);
      default:
        return text.append(cell.text());
    }
  };
  if (!is_list()) return format_single(*this);
  for (const Cell& item : items()) {
    if (&item != items_) text.push_back(kItemSeparator);
    format_single(item);
  }
}

Cell split_items(std::string_view text, std::vector<Cell>& items) {
  items.clear();
  while (!text.empty()) {
    const std::string_view item = text.substr(0, text.find(kItemSeparator));
    items.emplace_back(item);
    text.remove_prefix(std::min(text.size(), item.size() + 1));
  }
  return Cell::of_list(items);
}

}  // namespace clickmill
