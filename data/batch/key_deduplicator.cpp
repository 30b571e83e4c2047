// Whether a key is new is a coin toss, and in a probing table each step waits for the one before.
// So this is a few plain passes in which no branch, and hardly any address, depends on a lookup.

#include "data/batch/key_deduplicator.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace clickmill {

KeyDeduplicator::KeyDeduplicator(const pb::ModelSignature& signature)
    : tables_(fields_by_table(signature)),
      crosses_(signature.crosses().begin(), signature.crosses().end()) {
  for (const pb::Feature& feature : signature.features()) {
    is_list_.push_back(is_list(feature));
    is_history_.push_back(is_history(feature));
    oov_keys_.push_back(oov_key(feature));
  }
}

void KeyDeduplicator::start_batch(Batch& batch) const {
  batch.keys.resize(tables_.size());
  batch.cell_keys.resize(tables_.size());
  for (size_t t = 0; t < tables_.size(); ++t) {
    batch.keys[t].keys.clear();
    batch.keys[t].occurrences.clear();
    batch.keys[t].field_starts.assign(1, 0);
    batch.cell_keys[t].index.clear();
    batch.cell_keys[t].offsets.assign(tables_[t].has_lists ? 1 : 0, 0);
  }
}

void KeyDeduplicator::deduplicate(Batch& batch) {
  start_batch(batch);
  for (size_t t = 0; t < tables_.size(); ++t) {
    const TableFields& fields = tables_[t];
    KeySet& keys = batch.keys[t];
    for (int field = 0; field < fields.size();) {
      if (fields.of_crosses) {
        read_cross(crosses_[field++], batch);
      } else {
        items_.assign(1, oov_keys_[fields.features[field]]);
        do {
          append_items(fields.features[field++], batch, batch.cell_keys[t].offsets);
        } while (field < fields.size() && fields.shares_rows[field]);
      }
      find_firsts();
      number_items(keys, batch.cell_keys[t].index);
      keys.field_starts.resize(field + 1, static_cast<int32_t>(keys.keys.size()));
    }
  }
}

// A slot that only pads the batch takes the OOV key, or in a history none. Offsets are kept unless
// there are none so far.
void KeyDeduplicator::append_items(int feature, const Batch& batch, std::vector<int32_t>& offsets) {
  const size_t slots = batch.mask.size();
  const size_t features = is_list_.size();
  const Key oov = oov_keys_[feature];
  const Key* cells = batch.encoded.keys.data() + feature;
  const float* mask = batch.mask.data();
  if (!is_list_[feature]) {
    items_.resize(items_.size() + slots);
    Key* items = items_.data() + items_.size() - slots;
    const bool full = batch.rows == std::ssize(batch.mask);
    for (size_t at = 0; at < slots; ++at)
      items[at] = full || mask[at] != 0 ? cells[at * features] : oov;
  }
  for (size_t at = 0; !offsets.empty() && at < slots; ++at) {
    const auto list = is_list_[feature] && mask[at] != 0
                          ? batch.encoded.list(cells[at * features])
                          : std::span(&oov, is_history_[feature] ? 0 : 1);
    if (is_list_[feature]) items_.insert(items_.end(), list.begin(), list.end());
    offsets.push_back(offsets.back() + static_cast<int32_t>(list.size()));
  }
}

void KeyDeduplicator::read_cross(const CrossKeys& cross, const Batch& batch) {
  items_.assign(1 + batch.mask.size(), cross.oov());
  for (size_t at = 0; at < batch.mask.size(); ++at) {
    if (batch.mask[at] != 0) items_[1 + at] = cross.of(&batch.encoded.keys[at * is_list_.size()]);
  }
}

// Each slot is won by its first item. Those with another key than the winner's try again, under
// another hash; all the items of a key win or lose together.
void KeyDeduplicator::find_firsts() {
  const auto count = static_cast<int32_t>(items_.size());
  slots_.resize(std::max(slots_.size(), std::bit_floor(4 * items_.size())));
  firsts_.resize(count);
  unresolved_.resize(count);
  const int shift = 64 - std::countr_zero(slots_.size());
  const Key* items = items_.data();
  int32_t* slots = slots_.data();
  int32_t* firsts = firsts_.data();
  int32_t* unresolved = unresolved_.data();
  const auto resolve = [=](int32_t tried, const auto& item_at, uint64_t odd) {
    const auto slot_of = [=](int32_t item) { return items[item] * odd >> shift; };
    for (int32_t i = tried - 1; i >= 0; --i) slots[slot_of(item_at(i))] = item_at(i);
    for (int32_t i = 0; i < tried; ++i) firsts[item_at(i)] = slots[slot_of(item_at(i))];
    int32_t left = 0;
    for (int32_t i = 0; i < tried; ++i) {
      const int32_t item = unresolved[left] = item_at(i);
      left += items[firsts[item]] != items[item] ? 1 : 0;
    }
    return left;
  };
  int32_t left = resolve(count, std::identity(), 1);
  for (uint64_t round = 0; left > 0; ++round) {
    left = resolve(
        left, [=](int32_t i) { return unresolved[i]; }, hash_of(round) | 1);
  }
}

void KeyDeduplicator::number_items(KeySet& keys, std::vector<int32_t>& all_index) {
  const auto count = static_cast<int32_t>(items_.size());
  numbers_.resize(count);
  const int32_t start = keys.field_starts.back();
  const int32_t* firsts = firsts_.data();
  int32_t* numbers = numbers_.data();
  Key* items = items_.data();
  int32_t distinct = 0;
  for (int32_t i = 0; i < count; ++i) {
    numbers[i] = start + distinct;
    items[distinct] = items[i];
    distinct += firsts[i] == i ? 1 : 0;
  }
  all_index.resize(all_index.size() + count - 1);
  int32_t* index = all_index.data() + all_index.size() - (count - 1);
  for (int32_t i = 1; i < count; ++i) index[i - 1] = numbers[firsts[i]];

  int32_t* occurrences = numbers;
  std::fill_n(occurrences, distinct, 0);
  occurrences[0] = KeySet::kMostOccurrences;
  for (int32_t i = 0; i + 1 < count; ++i) ++occurrences[index[i] - start];
  keys.keys.insert(keys.keys.end(), items, items + distinct);
  keys.occurrences.resize(start + distinct);
  std::transform(occurrences, occurrences + distinct, &keys.occurrences[start],
                 [](int32_t seen) { return std::min<int32_t>(seen, KeySet::kMostOccurrences); });
}

}  // namespace clickmill
