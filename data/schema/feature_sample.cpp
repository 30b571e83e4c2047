#include "data/schema/feature_sample.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include "data/encode/encoder.h"
#include "data/parquet/parquet.h"

namespace clickmill {
namespace {

// The keys that a cell gives, as far as they can be known from a sample.
std::vector<Key> keys_of(const pb::Feature& feature, const FeatureEncoder& encoder,
                         std::string_view cell) {
  std::vector<Key> keys;
  if (feature.kind() == pb::Feature::LIST) {
    encoder.list(cell, cell.find(kItemSeparator) != std::string_view::npos, keys);
  } else {
    keys = {(feature.kind() == pb::Feature::NUMBER ? encoder.number(cell) : encoder.category(cell))
                .value_or(0)};
  }
  return keys;
}

}  // namespace

FeatureSample::FeatureSample(const pb::Feature& feature, bool undecided, bool count_all)
    : number_(feature.kind() == pb::Feature::NUMBER), count_all_(count_all) {
  if (feature.has_missing_number()) missing_number_ = feature.missing_number();
  if (undecided) votes_.emplace();
}

bool FeatureSample::fits(std::string_view cell) const {
  return !number_ || is_missing_number(cell) || parse_number(cell);
}

void FeatureSample::see(std::string_view cell, float label) {
  constexpr int64_t kCountedRows = 20'000;
  // A longer cell is a list or free text, and the sample's memory is bounded without it.
  constexpr size_t kLongestCounted = 1 << 12;
  bool missing = number_ ? is_missing_number(cell) : is_missing(cell);
  if (!missing && (number_ || (votes_ && votes_->may_be_number()))) {
    const std::optional<double> value = parse_number(cell);
    missing = value && value == missing_number_;
    if (value && !missing) values_.push_back(*value);
  }
  if (votes_ && !missing) votes_->see(cell);
  missing_ += missing ? 1 : 0;
  if ((++rows_ > kCountedRows && !count_all_) || cell.size() > kLongestCounted) return;
  const std::string_view value = missing ? "" : without_zero_fraction(cell);
  Count& count = counts_[absl::string_view(value.data(), value.size())];
  ++count.rows;
  if (!std::isnan(label)) ++(label > 0 ? count.clicks : count.others);
}

std::string FeatureSample::commonest() const {
  std::pair<int64_t, std::string> best;
  for (const auto& [value, count] : counts_) {
    if (!value.empty()) best = std::max(best, {count.rows, value});
  }
  return best.second;
}

std::vector<std::string> FeatureSample::common_values(const pb::Feature& feature) const {
  constexpr int64_t kLeastRows = 20;
  std::vector<std::pair<int64_t, std::string>> common;
  const auto add = [&](std::string_view value, int64_t rows) {
    if (rows >= kLeastRows) common.emplace_back(-rows, value);
  };
  const FeatureEncoder encoder(feature, 0);
  absl::flat_hash_map<std::string_view, int64_t> rows_of_item;
  for (const auto& [cell, count] : counts_) {
    if (feature.kind() != pb::Feature::LIST) {
      add(cell, count.rows);
      continue;
    }
    absl::flat_hash_set<std::string_view> items;
    encoder.split(cell, cell.find(kItemSeparator) != std::string::npos, [&](std::string_view item) {
      items.insert(item);
      return true;
    });
    for (const std::string_view item : items) rows_of_item[item] += count.rows;
  }
  for (const auto& [item, rows] : rows_of_item) add(item, rows);
  std::ranges::sort(common);
  std::vector<std::string> cells;
  cells.reserve(common.size());
  for (auto& [rows, value] : common) cells.push_back(std::move(value));
  return cells;
}

void FeatureSample::settle(pb::Feature& feature, const DataSettings& settings,
                           double dataset_rows) {
  using Fill = DataSettings::Fill;
  if (votes_) votes_->decide(feature);
  feature.set_brackets(feature.kind() == pb::Feature::LIST);
  const bool category =
      feature.kind() == pb::Feature::CATEGORY || feature.kind() == pb::Feature::TRUTH;
  if (category && settings.fill_categories == Fill::kCommonest) feature.set_fill(commonest());
  if (feature.kind() != pb::Feature::NUMBER) return;
  if (settings.fill_numbers == Fill::kCommonest) feature.set_fill(commonest());
  if (settings.fill_numbers == Fill::kZero) feature.set_fill("0");
  if (settings.fill_numbers == Fill::kMean && !values_.empty()) {
    feature.set_fill(fmt::to_string(std::reduce(values_.begin(), values_.end()) /
                                    static_cast<double>(values_.size())));
  }
  // Finer buckets say more, but each has fewer rows to learn from.
  const auto suited = static_cast<int>(std::clamp(std::sqrt(dataset_rows) / 20, 8.0, 128.0));
  const std::vector<double> edges =
      bucket_edges(std::move(values_), settings.buckets.value_or(suited));
  feature.mutable_edges()->Assign(edges.begin(), edges.end());
}

// Heaps' law, whose exponent is the share of the distinct values that were seen once.
uint64_t FeatureSample::distinct_values(const pb::Feature& feature, double times) const {
  pb::Feature unbucketed = feature;
  if (feature.kind() != pb::Feature::LIST) unbucketed.set_kind(pb::Feature::CATEGORY);
  const FeatureEncoder encoder(unbucketed, 0);
  absl::flat_hash_map<Key, int64_t> rows;
  for (const auto& [value, count] : counts_) {
    if (value.empty()) continue;
    for (const Key key : keys_of(unbucketed, encoder, value)) rows[key] += count.rows;
  }
  if (rows.empty()) return 0;
  const auto seen = static_cast<double>(rows.size());
  const auto once = std::ranges::count_if(rows, [](const auto& each) { return each.second == 1; });
  return std::llround(seen * std::pow(std::max(1.0, times), static_cast<double>(once) / seen));
}

bool FeatureSample::gives_label_away(const pb::Feature& feature) const {
  // The chance of then seeing no such row is e^-15, or one in three million.
  constexpr double kLeastExpected = 15;
  constexpr double kMostLeft = 0.02;
  constexpr double kLeastShare = 0.2;
  const FeatureEncoder encoder(feature, 0);
  absl::flat_hash_map<Key, std::array<double, 2>> by_key;
  std::array<double, 2> total{};
  for (const auto& [value, count] : counts_) {
    const auto add_to = [&own = count](std::array<double, 2>& sums) {
      sums[0] += static_cast<double>(own.others);
      sums[1] += static_cast<double>(own.clicks);
    };
    add_to(total);
    for (const Key key : keys_of(feature, encoder, value)) add_to(by_key[key]);
  }
  for (const int label : {0, 1}) {
    double told = 0;
    for (const auto& [key, rows] : by_key) {
      const double expected = (rows[0] + rows[1]) * total[1 - label] / (total[0] + total[1]);
      if (expected >= kLeastExpected && rows[1 - label] <= kMostLeft * expected)
        told += rows[label];
    }
    if (told > kLeastShare * total[label]) return true;
  }
  return false;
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
