#include "core/data/encoder.h"

#include <chrono>

#include "core/data/records.h"

namespace clickmill {
namespace {

struct Hour {
  unsigned weekday;
  unsigned of_day;
};

// YYMMDDHH, or with all four digits of the year.
std::optional<Hour> parse_hour(std::string_view cell) {
  cell = without_zero_fraction(cell);
  if ((cell.size() != 8 && cell.size() != 10) ||
      cell.find_first_not_of("0123456789") != std::string_view::npos) {
    return std::nullopt;
  }
  const auto digits = static_cast<uint64_t>(*parse_number(cell));
  const auto year = static_cast<int>(digits / 1'000'000) + (cell.size() == 8 ? 2000 : 0);
  const std::chrono::year_month_day day(std::chrono::year(year),
                                        std::chrono::month(digits / 10'000 % 100),
                                        std::chrono::day(digits / 100 % 100));
  if (!day.ok() || digits % 100 > 23) return std::nullopt;
  return Hour{std::chrono::weekday(day).c_encoding(), static_cast<unsigned>(digits % 100)};
}

}  // namespace

FieldEncoder::FieldEncoder(const pb::Field& field, int index)
    : field_(field),
      missing_(hash_of(index, 1)),
      seed_(hash_of(index, 2)),
      edges_(field.edges().begin(), field.edges().end()) {
  for (size_t i = 0; i <= edges_.size(); ++i) bucket_keys_.push_back(hash_of(index, 3, i));
  constexpr int kSmall = 1000;
  for (int value = 0; field.kind() == pb::Field::NUMBER && value < kSmall; ++value) {
    small_buckets_.push_back(bucket(value));
  }
  if (!field.has_fill()) return;
  missing_ = field.kind() == pb::Field::NUMBER ? number(field.fill()).value_or(missing_)
                                               : category(field.fill());
}

// A binary search whose steps are conditional moves, since its branches would be coin tosses.
size_t FieldEncoder::bucket(double value) const {
  size_t first = 0;
  for (size_t count = edges_.size() + 1; count > 1; count -= count / 2) {
    first += edges_[first + count / 2 - 1] <= value ? count / 2 : 0;
  }
  return first;
}

std::optional<Key> FieldEncoder::long_number(std::string_view cell) const {
  if (const std::optional<double> value = parse_number(cell)) return bucket_keys_[bucket(*value)];
  if (is_missing_number(cell)) return missing_;
  return std::nullopt;
}

// A value that training never saw counts as one that it saw once, as a new value did in training.
double FieldEncoder::frequency(std::string_view cell) const {
  const Key key = category(cell);
  const auto& keys = field_.repeated_keys();
  const auto found = std::lower_bound(keys.begin(), keys.end(), key);
  if (found == keys.end() || *found != key) return 1;
  return static_cast<double>(field_.frequencies(static_cast<int>(found - keys.begin())));
}

std::optional<Key> FieldEncoder::derived(std::string_view cell) const {
  if (field_.kind() == pb::Field::FREQUENCY) return bucket_keys_[bucket(frequency(cell))];
  if (is_missing(cell)) return missing_;
  const std::optional<Hour> hour = parse_hour(cell);
  if (!hour) return std::nullopt;
  return hash_of(seed_, field_.kind() == pb::Field::WEEKDAY ? hour->weekday : hour->of_day);
}

std::optional<float> FieldEncoder::plain_number(std::string_view cell) const {
  const std::optional<double> value =
      field_.kind() == pb::Field::FREQUENCY
          ? frequency(cell)
          : parse_number(is_missing_number(cell) ? std::string_view(field_.fill()) : cell);
  if (!value) return std::nullopt;
  return static_cast<float>(std::copysign(std::log1p(std::abs(*value)), *value));
}

void FieldEncoder::list(std::string_view cell, std::vector<Key>& keys) const {
  const size_t before = keys.size();
  for (size_t start = 0; start < cell.size();) {
    const size_t end = std::min(cell.find(field_.list_separator(), start), cell.size());
    const std::string_view item = trimmed(cell.substr(start, end - start));
    if (!item.empty()) keys.push_back(category(item));
    start = end + field_.list_separator().size();
  }
  if (keys.size() == before) keys.push_back(missing_);
}

}  // namespace clickmill
