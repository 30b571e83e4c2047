#include "core/data/field_sample.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "core/data/cells.h"

namespace clickmill {
namespace {

// Such as 1,694.87, 3,5 or $9.99. A list of ids has more than two digits after its comma.
bool looks_like_amount(std::string_view cell) {
  if (cell.starts_with('$')) cell.remove_prefix(1);
  if (cell.ends_with('%')) cell.remove_suffix(1);
  const size_t mark = cell.find_last_of(".,");
  return mark != std::string_view::npos && cell.size() - mark <= 3 &&
         std::ranges::count(cell, cell[mark]) == 1 &&
         cell.find_first_not_of("-0123456789.,") == std::string_view::npos;
}

}  // namespace

FieldSample::FieldSample(const pb::Field& field, bool undecided, bool count_values)
    : undecided_(undecided),
      numeric_(undecided || field.kind() == pb::Field::NUMBER),
      counting_(count_values),
      list_separator_(field.list_separator()) {}

bool FieldSample::see(std::string_view cell) {
  if (is_missing(cell)) return true;
  if (counting_ && list_separator_.empty()) {
    ++counts_[std::string(without_zero_fraction(cell))];
  } else if (counting_) {
    for (const auto item : absl::StrSplit(std::string(cell), list_separator_)) ++counts_[item];
  }
  if (!numeric_) return true;
  const std::optional<double> value = parse_number(cell);
  if (value) {
    values_.push_back(*value);
    fractional_ = fractional_ || *value != std::floor(*value);
    ++number_like_;
  } else if (looks_like_amount(cell)) {
    fractional_ = true;
    ++number_like_;
  } else if (!is_missing_number(cell)) {
    constexpr int64_t kPlainlyText = 100;
    numeric_ = !undecided_ || ++texts_ < kPlainlyText + number_like_;
  }
  return value || undecided_ || is_missing_number(cell);
}

std::string FieldSample::commonest() const {
  std::pair<int64_t, std::string> best;
  for (const auto& [value, count] : counts_) best = std::max(best, {count, value});
  return best.second;
}

void FieldSample::settle(pb::Field& field, const DataSettings& settings, double log_rows) {
  using Fill = DataSettings::Fill;
  // A whole number may be an id, so only a fraction shows that a column is a quantity.
  if (!numeric_ || (undecided_ && (!fractional_ || texts_ * 10 > number_like_))) {
    if (field.kind() == pb::Field::CATEGORY && settings.fill_categories == Fill::kCommonest) {
      field.set_fill(commonest());
    }
    return;
  }
  field.set_kind(pb::Field::NUMBER);
  if (settings.fill_numbers == Fill::kCommonest) field.set_fill(commonest());
  if (settings.fill_numbers == Fill::kZero) field.set_fill("0");
  if (settings.fill_numbers == Fill::kMean && !values_.empty()) {
    field.set_fill(fmt::to_string(std::reduce(values_.begin(), values_.end()) /
                                  static_cast<double>(values_.size())));
  }
  // Finer buckets say more, but each has fewer rows to learn from.
  const auto suited = static_cast<int>(std::clamp(std::sqrt(log_rows) / 20, 8.0, 128.0));
  const std::vector<double> edges =
      bucket_edges(std::move(values_), settings.buckets.value_or(suited));
  field.mutable_edges()->Assign(edges.begin(), edges.end());
}

// Heaps' law, whose exponent is the share of the distinct values that were seen once.
uint64_t FieldSample::distinct_values(pb::Field::Kind kind, double times) const {
  if (kind == pb::Field::WEEKDAY) return 7;
  if (kind == pb::Field::HOUR_OF_DAY) return 24;
  const auto seen = static_cast<double>(std::max<size_t>(1, counts_.size()));
  const auto once =
      std::ranges::count_if(counts_, [](const auto& each) { return each.second == 1; });
  return std::llround(seen * std::pow(std::max(1.0, times), static_cast<double>(once) / seen));
}

std::vector<double> bucket_edges(std::vector<double> values, int buckets) {
  std::ranges::sort(values);
  std::vector<double> edges;
  auto start = values.begin();  // Of the bucket being filled.
  for (auto at = values.begin(); at != values.end() && buckets > 1;) {
    const auto next = std::upper_bound(at, values.end(), *at);
    // A bucket ends where that leaves it nearest its fair share, so a common value stands alone.
    const double fair = static_cast<double>(values.end() - start) / buckets;
    if (at != start && static_cast<double>((at - start) + (next - start)) / 2 > fair) {
      edges.push_back(*(at - 1) / 2 + *at / 2);
      start = at;
      --buckets;
    }
    at = next;
  }
  return edges;
}

}  // namespace clickmill
