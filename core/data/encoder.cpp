#include "core/data/encoder.h"

#include "core/data/records.h"

namespace clickmill {

FieldEncoder::FieldEncoder(const pb::Field& field, int index)
    : missing_(hash_of(index, 1)),
      seed_(hash_of(index, 2)),
      list_separator_(field.list_separator()),
      edges_(field.edges().begin(), field.edges().end()) {
  if (field.kind() != pb::Field::NUMBER) return;
  for (size_t i = 0; i <= edges_.size(); ++i) bucket_keys_.push_back(hash_of(index, 3, i));
  constexpr int kSmall = 1024;
  for (int value = 0; value < kSmall; ++value) small_buckets_.push_back(bucket(value));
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
  if (is_missing(cell)) return missing_;
  return std::nullopt;
}

void FieldEncoder::list(std::string_view cell, std::vector<Key>& keys) const {
  const size_t before = keys.size();
  for (size_t start = 0; start < cell.size();) {
    const size_t end = std::min(cell.find(list_separator_, start), cell.size());
    const std::string_view item = trimmed(cell.substr(start, end - start));
    if (!item.empty()) keys.push_back(category(item));
    start = end + list_separator_.size();
  }
  if (keys.size() == before) keys.push_back(missing_);
}

}  // namespace clickmill
