// The row cache's hash table, and the kernels that run outside a step.
#pragma once

#include "base/row_records.h"
#include "compute/cuda/kernels/grid.h"

namespace clickmill::cuda {

// Zeros are a free entry. So a key of 0, which is one hash in 2^64, would not be kept.
struct alignas(32) CacheEntry {
  static constexpr uint32_t kHasRow = UINT32_MAX;

  unsigned long long key;  // The type that atomicCAS takes.
  uint32_t occurrences;    // So far, or kHasRow.
  uint32_t updates;
  uint32_t stamp;    // The cache's clock at the last update.
  uint32_t changed;  // Since it was fetched or written back.
  // Only during a step:
  uint32_t in_batch;  // How often the batch holds it. Counting stops soon after kMostOccurrences.
  int number;         // Among the batch's keys, or -1 if it takes its field's OOV row.
};

// Open addressing with linear probing. An entry keeps its slot until the whole table is cleared.
struct CacheTable {
  CacheEntry* entries;
  float* floats;  // A row for each slot.
  int slots;
  int dim;

  CLICKMILL_MATHS float* row(int slot) const {
    return floats + int64_t{slot} * RowRecords::row_floats(dim);
  }
  // By the low bits. The high ones order a server's index, which must not be filled in order.
  CLICKMILL_MATHS int home(Key key) const {
    return static_cast<int>((key & UINT32_MAX) * slots >> 32);
  }
  CLICKMILL_MATHS int after(int slot) const { return slot + 1 == slots ? 0 : slot + 1; }

  // Of a key that is there.
  CLICKMILL_MATHS int find(Key key) const {
    int slot = home(key);
    while (entries[slot].key != key) slot = after(slot);
    return slot;
  }
};

struct ClearCacheKernel {
  CacheTable table;

  CLICKMILL_MATHS int threads() const { return table.slots; }
  CLICKMILL_MATHS void operator()(int slot) const { table.entries[slot] = {}; }
};

// Finds or makes an entry for each of a batch's keys. It writes only the keys of free entries, so
// it can run beside the steps of earlier batches.
struct LookUpKernel {
  CacheTable table;
  const Key* keys;
  int count;
  int* slots;
  Key* missing;
  uint32_t* missing_count;

  CLICKMILL_MATHS int threads() const { return count; }
  CLICKMILL_MATHS void operator()(int item) const {
    const unsigned long long key = keys[item];
    int slot = table.home(key);
    for (;; slot = table.after(slot)) {
      unsigned long long owner = table.entries[slot].key;
      if (owner == 0) owner = atomic_set_if_zero(&table.entries[slot].key, key);
      if (owner == 0) missing[atomic_add(missing_count, 1U)] = key;
      if (owner == 0 || owner == key) break;
    }
    slots[item] = slot;
  }
};

// Writes a record for each changed entry of a range of slots, in no particular order.
struct WriteBackKernel {
  struct Totals {
    uint32_t rows;
    uint32_t counts;
  };

  CacheTable table;
  int first;
  int count;
  uint32_t clock;
  uint32_t* rows;
  uint32_t* counts;
  Totals* totals;

  CLICKMILL_MATHS int threads() const { return count; }
  CLICKMILL_MATHS void operator()(int thread) const {
    CacheEntry& entry = table.entries[first + thread];
    if (entry.changed == 0) return;
    entry.changed = 0;
    if (entry.occurrences != CacheEntry::kHasRow) {
      uint32_t* record = counts + atomic_add(&totals->counts, 1U) * RowRecords::kCountWords;
      RowRecords::set_key(record, entry.key);
      record[RowRecords::kOccurrences] = entry.occurrences;
      return;
    }
    uint32_t* record = rows + atomic_add(&totals->rows, 1U) * RowRecords::row_words(table.dim);
    RowRecords::set_key(record, entry.key);
    record[RowRecords::kUpdates] = entry.updates;
    record[RowRecords::kAge] = clock - entry.stamp;
    for (int i = 0; i < RowRecords::row_floats(table.dim); ++i)
      record[RowRecords::kFloats + i] = __builtin_bit_cast(uint32_t, table.row(first + thread)[i]);
  }
};

}  // namespace clickmill::cuda
