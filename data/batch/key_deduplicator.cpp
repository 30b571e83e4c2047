// Whether a key is new is a coin toss, and in a probing table each step waits for the one before.
// So this is a few plain passes in which no branch, and hardly any address, depends on a lookup.

#include "data/batch/key_deduplicator.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "proto/signature_facts.h"

namespace clickmill {

KeyDeduplicator::KeyDeduplicator(const pb::ModelSignature& signature)
    : has_lists_(has_lists(signature)) {
  for (const pb::Feature& feature : signature.features())
    is_list_.push_back(feature.kind() == pb::Feature::LIST);
}

void KeyDeduplicator::deduplicate(Batch& batch) {
  batch.index.clear();
  batch.offsets.assign(has_lists_ ? 1 : 0, 0);
  batch.keys.keys.clear();
  batch.keys.occurrences.clear();
  batch.keys.field_starts.assign(1, 0);
  for (int feature = 0; feature < std::ssize(is_list_); ++feature) {
    read_feature(feature, batch);
    find_firsts();
    number_feature(batch);
  }
}

std::span<const Key> KeyDeduplicator::list_items(Batch& batch,
                                                 absl::FunctionRef<Key*(size_t)> room_for) {
  const auto features = static_cast<int>(is_list_.size());
  batch.offsets.assign(has_lists_ ? 1 : 0, 0);
  all_items_.clear();
  for (int feature = 0; has_lists_ && feature < features; ++feature) {
    read_feature(feature, batch);
    all_items_.insert(all_items_.end(), items_.begin() + 1, items_.end());
  }
  const std::vector<Key>& items = has_lists_ ? all_items_ : batch.cells.cells;
  const std::span keys(room_for(items.size() + features), items.size() + features);
  std::ranges::copy(items, keys.begin());
  const std::span oov = keys.last(features);
  for (int feature = 0; feature < features; ++feature) oov[feature] = oov_key(feature);
  for (size_t at = 0; !has_lists_ && at < batch.mask.size(); ++at) {
    if (batch.mask[at] == 0) std::ranges::copy(oov, &keys[at * features]);
  }
  return keys;
}

void KeyDeduplicator::read_feature(int feature, Batch& batch) {
  const size_t slots = batch.mask.size();
  const size_t features = is_list_.size();
  const Key oov = oov_key(feature);
  const Key* cells = batch.cells.cells.data() + feature;
  const float* mask = batch.mask.data();
  items_.resize(is_list_[feature] ? 1 : 1 + slots);
  items_[0] = oov;
  if (!is_list_[feature]) {
    Key* items = items_.data() + 1;
    const bool full = batch.rows == std::ssize(batch.mask);
    for (size_t at = 0; at < slots; ++at)
      items[at] = full || mask[at] != 0 ? cells[at * features] : oov;
  }
  for (size_t at = 0; has_lists_ && at < slots; ++at) {
    const auto list = is_list_[feature] && mask[at] != 0 ? batch.cells.list(cells[at * features])
                                                         : std::span(&oov, 1);
    if (is_list_[feature]) items_.insert(items_.end(), list.begin(), list.end());
    batch.offsets.push_back(batch.offsets.back() + static_cast<int32_t>(list.size()));
  }
}

// Each slot is won by its first item. Those with another key than the winner's try again, under
// another hash; all the items of a key win or lose together.
void KeyDeduplicator::find_firsts() {
  const auto count = static_cast<int32_t>(items_.size());
  slots_.resize(std::max(slots_.size(), std::bit_floor(4 * items_.size())));
  firsts_.resize(count);
  unsettled_.resize(count);
  const int shift = 64 - std::countr_zero(slots_.size());
  const Key* items = items_.data();
  int32_t* slots = slots_.data();
  int32_t* firsts = firsts_.data();
  int32_t* unsettled = unsettled_.data();
  const auto settle = [=](int32_t tried, const auto& item_at, uint64_t odd) {
    const auto slot_of = [=](int32_t item) { return items[item] * odd >> shift; };
    for (int32_t i = tried - 1; i >= 0; --i) slots[slot_of(item_at(i))] = item_at(i);
    for (int32_t i = 0; i < tried; ++i) firsts[item_at(i)] = slots[slot_of(item_at(i))];
    int32_t left = 0;
    for (int32_t i = 0; i < tried; ++i) {
      const int32_t item = unsettled[left] = item_at(i);
      left += items[firsts[item]] != items[item] ? 1 : 0;
    }
    return left;
  };
  int32_t left = settle(count, std::identity(), 1);
  for (uint64_t round = 0; left > 0; ++round) {
    left = settle(
        left, [=](int32_t i) { return unsettled[i]; }, hash_of(round) | 1);
  }
}

void KeyDeduplicator::number_feature(Batch& batch) {
  const auto count = static_cast<int32_t>(items_.size());
  numbers_.resize(count);
  const int32_t start = batch.keys.field_starts.back();
  const int32_t* firsts = firsts_.data();
  int32_t* numbers = numbers_.data();
  Key* items = items_.data();
  int32_t distinct = 0;
  for (int32_t i = 0; i < count; ++i) {
    numbers[i] = start + distinct;
    items[distinct] = items[i];
    distinct += firsts[i] == i ? 1 : 0;
  }
  batch.index.resize(batch.index.size() + count - 1);
  int32_t* index = &batch.index.back() + 1 - (count - 1);
  for (int32_t i = 1; i < count; ++i) index[i - 1] = numbers[firsts[i]];

  int32_t* occurrences = numbers;
  std::fill_n(occurrences, distinct, 0);
  occurrences[0] = KeySet::kMostOccurrences;
  for (int32_t i = 0; i + 1 < count; ++i) ++occurrences[index[i] - start];
  KeySet& keys = batch.keys;
  keys.keys.insert(keys.keys.end(), items, items + distinct);
  keys.occurrences.resize(start + distinct);
  std::transform(occurrences, occurrences + distinct, &keys.occurrences[start],
                 [](int32_t seen) { return std::min<int32_t>(seen, KeySet::kMostOccurrences); });
  keys.field_starts.push_back(start + distinct);
}

}  // namespace clickmill
