#include "data/schema/feature_sample.h"

#include <algorithm>
#include <cmath>

#include <absl/container/flat_hash_set.h>

#include "data/labels/leaks.h"
#include "proto/signature_facts.h"

namespace clickmill {
namespace {

// Calls use(item) for each item of a list's text, or once for another kind's.
void for_each_item(const Encoder& encoder, std::string_view text,
                   const std::function<void(Cell)>& use) {
  std::vector<Cell> items;
  const bool typed_list = text.find(kItemSeparator) != std::string_view::npos;
  encoder.for_each_item(typed_list ? split_items(text, items) : text, [&](Cell item) {
    use(item);
    return true;
  });
}

// The keys of a cell's values, taken as names.
std::vector<Key> name_keys(const Encoder& encoder, std::string_view text) {
  std::vector<Key> keys;
  for_each_item(encoder, text, [&](Cell item) { keys.push_back(encoder.name_key(item)); });
  if (keys.empty()) keys.push_back(encoder.missing_key());
  return keys;
}

}  // namespace

FeatureSample::FeatureSample(const pb::Feature& feature, bool undecided, bool count_all)
    : count_all_(count_all),
      undecided_(undecided),
      may_be_names_(undecided || (!feature.numeric() && !takes_lists(feature))) {
  for (const Kind* kind : kKinds) {
    const bool own = kind == &kind_of(feature);
    const bool refines =
        (kind == &kTruthKind && &kind_of(feature) == &kCategoryKind) ||
        (kind == &kVectorKind && is_list(feature) && feature.list_separator().empty());
    if (!own && !undecided && !refines) continue;
    candidates_.push_back({kind, kind->sampler(feature)});
    listening_.push_back(candidates_.back().sampler.get());
    if (own) own_ = listening_.back();
  }
}

void FeatureSample::see(std::string_view cell, std::span<const float> labels) {
  constexpr int64_t kCountedRows = 20'000;
  const bool missing = own_->counts_as_missing(cell);
  if (!missing) std::erase_if(listening_, [&](Sampler* sampler) { return !sampler->see(cell); });
  missing_ += missing ? 1 : 0;
  if (first_cells_.size() < kFirstRows) first_cells_.emplace_back(cell);
  form_.see(cell, missing, may_be_names_);
  if (++rows_ > kCountedRows && !count_all_) return;
  const std::string_view value = missing ? "" : without_zero_fraction(cell);
  Count& count = counts_[absl::string_view(value.data(), value.size())];
  ++count.rows;
  count.by_label.resize(tasks_ = labels.size());
  for (size_t t = 0; t < labels.size(); ++t) {
    if (!std::isnan(labels[t])) ++count.by_label[t][labels[t] > 0 ? 1 : 0];
  }
}

std::string FeatureSample::commonest() const {
  std::pair<int64_t, std::string> best;
  for (const auto& [value, count] : counts_) {
    if (!value.empty()) best = std::max(best, {count.rows, value});
  }
  return best.second;
}

std::vector<std::string> FeatureSample::common_values(const pb::Feature& feature,
                                                      int most_distinct) const {
  constexpr int64_t kLeastRows = 20;
  std::vector<std::pair<int64_t, std::string>> common;
  int64_t distinct = 0;
  const auto add = [&](std::string_view value, int64_t rows) {
    ++distinct;
    if (rows >= kLeastRows && value.find('@') == std::string_view::npos)
      common.emplace_back(-rows, value);
  };
  const std::unique_ptr<Encoder> encoder = encoder_of(feature);
  absl::flat_hash_map<std::string_view, int64_t> rows_of_item;
  for (const auto& [cell, count] : counts_) {
    if (!is_list(feature)) {
      add(cell, count.rows);
      continue;
    }
    absl::flat_hash_set<std::string_view> items;
    for_each_item(*encoder, cell, [&](Cell item) { items.insert(item.text()); });
    for (const std::string_view item : items) rows_of_item[item] += count.rows;
  }
  for (const auto& [item, rows] : rows_of_item) add(item, rows);
  if (distinct > most_distinct) return {};
  std::ranges::sort(common);
  std::vector<std::string> cells;
  cells.reserve(common.size());
  for (auto& [rows, value] : common) cells.push_back(std::move(value));
  return cells;
}

void FeatureSample::complete(pb::Feature& feature, const DataSettings& settings,
                             double dataset_rows) {
  *feature.mutable_form() = form_.form(!undecided_);
  for (const auto& [kind, sampler] : candidates_) {
    const bool declared = !undecided_ && sampler.get() == own_;
    if (declared || missing_ == rows_ || !sampler->recognises(feature)) continue;
    feature = with_kind(*kind, feature);
    own_ = sampler.get();
    break;
  }
  // The rules for whole numbers are not for a list's items.
  if (takes_lists(feature)) feature.mutable_form()->clear_whole_numbers();
  own_->complete(feature, {settings, dataset_rows, [this] { return commonest(); }});
}

// Heaps' law, whose exponent is the share of the distinct values that were seen once.
uint64_t FeatureSample::distinct_values(const pb::Feature& feature, double times) const {
  const std::unique_ptr<Encoder> encoder = encoder_of(feature);
  absl::flat_hash_map<Key, int64_t> rows;
  for (const auto& [value, count] : counts_) {
    if (value.empty()) continue;
    for (const Key key : name_keys(*encoder, value)) rows[key] += count.rows;
  }
  if (rows.empty()) return 0;
  const auto seen = static_cast<double>(rows.size());
  const auto once = std::ranges::count_if(rows, [](const auto& each) { return each.second == 1; });
  return std::llround(seen * std::pow(std::max(1.0, times), static_cast<double>(once) / seen));
}

FeatureSample::Shares FeatureSample::shares(const pb::Feature& feature) const {
  const std::unique_ptr<Encoder> encoder = encoder_of(feature);
  Shares shares;
  double total = 0;
  for (const auto& [cell, count] : counts_) {
    if (cell.empty()) continue;
    for_each_item(*encoder, cell, [&, rows = static_cast<double>(count.rows)](Cell item) {
      shares[std::string(without_zero_fraction(item.text()))] += rows;
      total += rows;
    });
  }
  for (auto& [value, share] : shares) share /= total;
  return shares;
}

std::vector<std::vector<Key>> FeatureSample::first_keys(const pb::Feature& feature) const {
  const std::unique_ptr<Encoder> encoder = encoder_of(feature);
  std::vector<std::vector<Key>> all;
  for (const std::string& cell : first_cells_) {
    std::vector<Key>& keys = all.emplace_back();
    if (!is_missing(cell))
      for_each_item(*encoder, cell, [&](Cell item) { keys.push_back(encoder->name_key(item)); });
  }
  return all;
}

bool FeatureSample::gives_label_away(const pb::Feature& feature) const {
  for (size_t task = 0; task < tasks_ && !is_vector(feature); ++task) {
    if (gives_label_away(feature, task)) return true;
  }
  return false;
}

bool FeatureSample::gives_label_away(const pb::Feature& feature, size_t task) const {
  const std::unique_ptr<Encoder> encoder = encoder_of(feature);
  // A number counts by its bucket. A kind that needs a scan may not have its buckets yet.
  const bool bucketed = feature.numeric() && kind_of(feature).scan == nullptr;
  std::vector<Key> unused;
  absl::flat_hash_map<Key, LabelCounts> by_key;
  LabelCounts total{};
  for (const auto& [value, count] : counts_) {
    const auto add_to = [&own = count.by_label[task]](LabelCounts& sums) {
      sums[0] += own[0];
      sums[1] += own[1];
    };
    add_to(total);
    if (bucketed) {
      add_to(by_key[encoder->encode(value, {unused}).value_or(0)]);
      continue;
    }
    for (const Key key : name_keys(*encoder, value)) add_to(by_key[key]);
  }
  std::vector<LabelCounts> values;
  values.reserve(by_key.size());
  for (const auto& [key, rows] : by_key) values.push_back(rows);
  return clickmill::gives_label_away(std::move(values), total);
}

}  // namespace clickmill
