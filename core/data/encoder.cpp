#include "core/data/encoder.h"

#include "core/data/moment.h"
#include "core/data/parquet.h"
#include "core/data/records.h"

namespace clickmill {

namespace {

std::string_view as_truth(std::string_view cell) {
  const std::optional<float> truth = parse_label(cell);
  return !truth ? cell : *truth > 0 ? "true" : "false";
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
  missing_ =
      field.kind() == pb::Field::NUMBER
          ? number(field.fill()).value_or(missing_)
          : category(field.kind() == pb::Field::TRUTH ? as_truth(field.fill()) : field.fill());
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
  if (const std::optional<double> value = parse_number(cell))
    return is_marked_missing(*value) ? missing_ : bucket_keys_[bucket(*value)];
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
  if (field_.kind() == pb::Field::TRUTH) return category(as_truth(cell));
  const std::optional<Hour> hour = field_.any_time() ? hour_of_time(cell) : parse_hour(cell);
  if (!hour) return std::nullopt;
  return hash_of(seed_, field_.kind() == pb::Field::WEEKDAY ? hour->weekday : hour->of_day);
}

std::optional<float> FieldEncoder::plain_number(std::string_view cell) const {
  std::optional<double> value =
      field_.kind() == pb::Field::FREQUENCY ? frequency(cell) : parse_number(cell);
  if (!value || is_marked_missing(*value)) value = parse_number(field_.fill());
  if (!value) return std::nullopt;
  return static_cast<float>(std::copysign(std::log1p(std::abs(*value)), *value));
}

bool FieldEncoder::list(std::string_view cell, bool stored, std::vector<Key>& keys) const {
  const std::string_view separator =
      stored || field_.list_separator().empty() ? kItemSeparator : field_.list_separator();
  const bool several = field_.several_separators();
  const size_t before = keys.size();
  for (size_t start = 0; start < cell.size();) {
    size_t end = std::min(separator.size() == 1 ? cell.find(separator[0], start)
                          : several             ? cell.size()
                                                : cell.find(separator, start),
                          cell.size());
    if (several)
      end = std::min(end, cell.substr(0, end).find_first_of(field_.list_separator(), start));
    const std::string_view item = trimmed(cell.substr(start, end - start));
    if (!item.empty()) keys.push_back(category(item));
    if (keys.size() - before > kMostItems) return false;
    start = end + (several ? 1 : separator.size());
  }
  if (keys.size() == before) keys.push_back(missing_);
  return true;
}

}  // namespace clickmill
