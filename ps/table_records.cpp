// A Table's rows to and from a GPU's row cache.

#include <algorithm>

#include "ps/table.h"

namespace clickmill {
namespace {

constexpr size_t kPrefetchedKeys = 12;

uint32_t* append_record(std::vector<uint32_t>& records, size_t words, Key key) {
  records.resize(records.size() + words);
  uint32_t* record = &records[records.size() - words];
  RowRecords::set_key(record, key);
  return record;
}

}  // namespace

void Table::prefetch(Key key) const {
  shards_[shard_of(key)].index.prefetch(key);
  shards_[shard_of(key)].sketch.prefetch(key);
}

void Table::fetch(std::span<const Key> keys, std::vector<uint32_t>& rows,
                  std::vector<uint32_t>& counts) {
  for (size_t i = 0; i < keys.size(); ++i) {
    if (i + kPrefetchedKeys < keys.size()) prefetch(keys[i + kPrefetchedKeys]);
    if (Row* row = find(keys[i])) {
      uint32_t* record = append_record(rows, RowRecords::kFloats + rows_.floats(), keys[i]);
      record[RowRecords::kUpdates] = row->updates;
      rows_.read(row, rows_.floats(), record + RowRecords::kFloats);
    } else if (const uint32_t* entry = find_occurrences(keys[i])) {
      append_record(counts, RowRecords::kCountWords, keys[i])[RowRecords::kOccurrences] =
          *entry & Sketch::kValueMask;
    }
  }
}

void Table::store(const RowRecords& records, uint32_t steps) {
  clock_ += std::min(steps, UINT32_MAX - 1 - clock_);
  const auto for_each = [&](std::span<const uint32_t> all, size_t words, const auto& visit) {
    for (size_t at = 0; at + words <= all.size(); at += words) {
      const size_t ahead = at + kPrefetchedKeys * words;
      if (ahead + words <= all.size()) prefetch(RowRecords::key_of(&all[ahead]));
      visit(RowRecords::key_of(&all[at]), &all[at]);
    }
  };
  for_each(records.counts, RowRecords::kCountWords, [&](Key key, const uint32_t* record) {
    const uint32_t* entry = find_occurrences(key);
    const uint32_t before = entry == nullptr ? 0 : *entry & Sketch::kValueMask;
    if (record[RowRecords::kOccurrences] > before)
      admit(key, record[RowRecords::kOccurrences] - before);
  });
  for_each(records.rows, RowRecords::kFloats + rows_.floats(),
           [&](Key key, const uint32_t* record) {
             Row* row = find(key);
             if (row == nullptr) {
               seen_enough(key, settings_.min_count);  // This takes it out of the sketch.
               row = add(key);
             }
             row->updates = record[RowRecords::kUpdates];
             row->stamp = clock_ - std::min(clock_, record[RowRecords::kAge]);
             copy_floats(RowSlabs::floats_of(row), record + RowRecords::kFloats, rows_.floats());
           });
}

}  // namespace clickmill
