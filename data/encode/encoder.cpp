#include "data/encode/encoder.h"

#include "data/parquet/parquet.h"
#include "data/text/records.h"
#include "data/text/timestamp.h"

namespace clickmill {

namespace {

std::string_view as_truth(std::string_view cell) {
  const std::optional<float> truth = parse_label(cell);
  return !truth ? cell : *truth > 0 ? "true" : "false";
}

// NumPy writes a list without commas, as in [1 2 3].
std::string_view separator_in_brackets(std::string_view items) {
  if (items.find(',') != std::string_view::npos) return ",";
  if (items.starts_with('\'')) return "' '";
  return items.find_first_not_of("-0123456789. ") == std::string_view::npos ? " " : ",";
}

std::string_view without_quotes(std::string_view item) {
  constexpr std::string_view kEdges = " '\"";
  item.remove_prefix(std::min(item.size(), item.find_first_not_of(kEdges)));
  return item.substr(0, item.find_last_not_of(kEdges) + 1);
}

}  // namespace

FeatureEncoder::FeatureEncoder(const pb::Feature& feature, int index)
    : feature_(feature),
      missing_(hash_of(index, 1)),
      seed_(hash_of(index, 2)),
      edges_(feature.edges().begin(), feature.edges().end()) {
  for (size_t i = 0; i <= edges_.size(); ++i) bucket_keys_.push_back(hash_of(index, 3, i));
  constexpr int kSmall = 1000;
  for (int value = 0; feature.kind() == pb::Feature::NUMBER && value < kSmall; ++value) {
    small_buckets_.push_back(bucket(value));
  }
  if (!feature.has_fill()) return;
  missing_ = feature.kind() == pb::Feature::NUMBER
                 ? number(feature.fill()).value_or(missing_)
                 : category(feature.kind() == pb::Feature::TRUTH ? as_truth(feature.fill())
                                                                 : feature.fill());
}

// A binary search whose steps are conditional moves, since its branches would be coin tosses.
size_t FeatureEncoder::bucket(double value) const {
  size_t first = 0;
  for (size_t count = edges_.size() + 1; count > 1; count -= count / 2) {
    first += edges_[first + count / 2 - 1] <= value ? count / 2 : 0;
  }
  return first;
}

std::optional<Key> FeatureEncoder::long_number(std::string_view cell) const {
  if (const std::optional<double> value = parse_number(cell))
    return is_marked_missing(*value) ? missing_ : bucket_keys_[bucket(*value)];
  if (is_missing_number(cell)) return missing_;
  return std::nullopt;
}

// A value that training never saw counts as one that it saw once, as a new value did in training.
double FeatureEncoder::frequency(std::string_view cell) const {
  const Key key = category(cell);
  const auto& keys = feature_.repeated_keys();
  const auto found = std::lower_bound(keys.begin(), keys.end(), key);
  if (found == keys.end() || *found != key) return 1;
  return static_cast<double>(feature_.frequencies(static_cast<int>(found - keys.begin())));
}

std::optional<Key> FeatureEncoder::derived(std::string_view cell) const {
  if (feature_.kind() == pb::Feature::FREQUENCY) return bucket_keys_[bucket(frequency(cell))];
  if (is_missing(cell)) return missing_;
  if (feature_.kind() == pb::Feature::TRUTH) return category(as_truth(cell));
  const std::optional<Hour> hour = feature_.any_time() ? hour_of_time(cell) : parse_hour(cell);
  if (!hour) return std::nullopt;
  return time_key(feature_.kind() == pb::Feature::WEEKDAY ? hour->weekday : hour->of_day);
}

std::optional<float> FeatureEncoder::plain_number(std::string_view cell) const {
  std::optional<double> value =
      feature_.kind() == pb::Feature::FREQUENCY ? frequency(cell) : parse_number(cell);
  if (!value || is_marked_missing(*value)) value = parse_number(feature_.fill());
  if (!value) return std::nullopt;
  return static_cast<float>(std::copysign(std::log1p(std::abs(*value)), *value));
}

bool FeatureEncoder::split(std::string_view cell, bool stored,
                           absl::FunctionRef<bool(std::string_view)> use) const {
  std::string_view separator =
      stored || feature_.list_separator().empty() ? kItemSeparator : feature_.list_separator();
  const bool bracketed = feature_.brackets() && !stored && is_bracketed(cell);
  if (bracketed) {
    cell = cell.substr(1, cell.size() - 2);
    if (cell.find(separator) == std::string_view::npos) separator = separator_in_brackets(cell);
  }
  const std::string_view also =
      feature_.several_separators() ? feature_.list_separator() : std::string_view();
  if (!also.empty()) separator = separator.substr(0, 1);
  for (std::string_view rest = cell; !rest.empty();) {
    std::string_view item = rest.substr(0, rest.find(separator));
    if (!also.empty()) item = item.substr(0, item.find_first_of(also));
    rest.remove_prefix(std::min(rest.size(), item.size() + separator.size()));
    item = bracketed ? without_quotes(item) : trimmed(item);
    if (!item.empty() && !use(item)) return false;
  }
  return true;
}

bool FeatureEncoder::list(std::string_view cell, bool stored, std::vector<Key>& keys) const {
  const size_t before = keys.size();
  const bool fits = split(cell, stored, [&](std::string_view item) {
    keys.push_back(category(item));
    return keys.size() - before <= kMostItems;
  });
  if (keys.size() == before) keys.push_back(missing_);
  return fits;
}

}  // namespace clickmill
