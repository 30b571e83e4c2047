// The row cache's part of a training step: four kernels before the tower's, which do what the
// worker's key deduplication and a pull would, and one after them in place of the push.
//
// Keys are numbered in whatever order the threads run. No result depends on that, since the sums of
// their gradients are whole numbers.
#pragma once

#include "base/row_rules.h"
#include "compute/cuda/kernels/cache_table.h"

namespace clickmill::cuda {

// These change at every step. A recorded kernel's own arguments cannot, so they are in device
// memory.
struct CacheArguments {
  CacheTable table;
  const int* slots;  // Of the batch's items, and then of each field's OOV key.
  int items;
  const uint32_t* fetched_rows;
  const uint32_t* fetched_counts;
  int fetched_row_count;
  int fetched_count_count;
  bool count_occurrences;
  uint64_t draws;
  float rate_scale;
  uint32_t clock;  // How many steps came before this one.
};

// A tensor that the graph does not use is null.
struct CacheStep {
  const CacheArguments* arguments;
  RowRules rules;
  int rows;
  int fields;
  int most_keys;
  int* key_count;  // The batch's distinct keys,
  int* key_slots;  // and the slot of each.
  float* embeddings;
  float* linear_weights;
  int* field_starts;
  int* index;
  const int* offsets;
  const float* embedding_gradients;
  const float* linear_weight_gradients;
};

// Puts what the servers sent into its entries.
struct InstallKernel {
  static constexpr int kThreads = 1 << 15;

  CacheStep step;

  CLICKMILL_MATHS int threads() const { return least(kThreads, step.most_keys); }
  CLICKMILL_MATHS void operator()(int thread) const {
    const CacheArguments& arguments = *step.arguments;
    const CacheTable table = arguments.table;
    if (thread == 0) *step.key_count = 0;
    for (int i = thread; i < arguments.fetched_count_count; i += threads()) {
      const uint32_t* record = arguments.fetched_counts + int64_t{i} * RowRecords::kCountWords;
      table.entries[table.find(RowRecords::key_of(record))].occurrences =
          record[RowRecords::kOccurrences];
    }
    for (int i = thread; i < arguments.fetched_row_count; i += threads()) {
      const uint32_t* record =
          arguments.fetched_rows + int64_t{i} * RowRecords::row_words(table.dim);
      const int slot = table.find(RowRecords::key_of(record));
      table.entries[slot].occurrences = CacheEntry::kHasRow;
      table.entries[slot].updates = record[RowRecords::kUpdates];
      for (int j = 0; j < RowRecords::row_floats(table.dim); ++j)
        table.row(slot)[j] = __builtin_bit_cast(float, record[RowRecords::kFloats + j]);
    }
  }
};

// A thread for each item. The first to count a key gives it a number.
struct NumberKeysKernel {
  CacheStep step;

  CLICKMILL_MATHS int threads() const { return step.most_keys; }
  CLICKMILL_MATHS void operator()(int item) const {
    const CacheArguments& arguments = *step.arguments;
    if (item >= arguments.items + step.fields) return;
    const int slot = arguments.slots[item];
    CacheEntry& entry = arguments.table.entries[slot];
    // Or thousands of threads would queue for a frequent key.
    if (entry.in_batch >= KeySet::kMostOccurrences) return;
    const uint32_t occurrences = item < arguments.items ? 1 : KeySet::kMostOccurrences;
    if (atomic_add(&entry.in_batch, occurrences) != 0) return;
    step.key_slots[atomic_add(step.key_count, 1)] = slot;
  }
};

// A thread for each key. It gives the key a row if that is due, and copies the row to the tower.
struct ReadRowsKernel {
  CacheStep step;

  CLICKMILL_MATHS int threads() const { return step.most_keys; }
  CLICKMILL_MATHS void operator()(int number) const {
    if (number >= *step.key_count) return;
    const CacheArguments& arguments = *step.arguments;
    const int dim = step.rules.dim;
    const int slot = step.key_slots[number];
    CacheEntry entry = arguments.table.entries[slot];
    float* row = arguments.table.row(slot);
    if (entry.occurrences != CacheEntry::kHasRow) {
      // An OOV key must have a row, even in a pass that counts nothing.
      const bool counted = arguments.count_occurrences ||
                           (entry.in_batch >= KeySet::kMostOccurrences && is_oov(slot));
      if (counted) entry.occurrences += entry.in_batch;
      if (counted) entry.changed = 1;
      if (entry.occurrences >= step.rules.min_count) admit(entry, row);
    }
    const bool used =
        entry.occurrences == CacheEntry::kHasRow &&
        !step.rules.withholds(entry.key, entry.in_batch, entry.updates, arguments.draws);
    entry.number = used ? number : -1;
    entry.in_batch = 0;
    arguments.table.entries[slot] = entry;
    if (!used) return;
    if (step.linear_weights != nullptr) step.linear_weights[number] = row[dim];
    if (step.embeddings != nullptr) copy_vector(row, step.embeddings + number * dim);
  }

 private:
  CLICKMILL_MATHS void copy_vector(const float* __restrict__ from, float* __restrict__ to) const {
    CLICKMILL_UNROLL(8)
    for (int i = 0; i < step.rules.dim; ++i) to[i] = from[i];
  }

  CLICKMILL_MATHS bool is_oov(int slot) const {
    for (int field = 0; field < step.fields; ++field) {
      if (step.arguments->slots[step.arguments->items + field] == slot) return true;
    }
    return false;
  }

  CLICKMILL_MATHS void admit(CacheEntry& entry, float* row) const {
    step.rules.start_values(entry.key, row);
    row[step.rules.dim + 1] = row[step.rules.dim + 2] = RowRules::kFirstSum;
    entry.occurrences = CacheEntry::kHasRow;
    entry.stamp = step.arguments->clock;
    entry.changed = 1;
  }
};

// A thread for each cell, which writes its part of op::Gather's index.
struct IndexKernel {
  CacheStep step;

  CLICKMILL_MATHS int threads() const { return step.rows * step.fields; }
  CLICKMILL_MATHS void operator()(int cell) const {
    const CacheArguments& arguments = *step.arguments;
    const int field = cell / step.rows;
    const auto number_of = [&](int item) {
      const int own = arguments.table.entries[arguments.slots[item]].number;
      return own >= 0 ? own
                      : arguments.table.entries[arguments.slots[arguments.items + field]].number;
    };
    // Of the fields' starts, the kernels read only the last.
    if (cell == 0 && step.field_starts != nullptr) step.field_starts[step.fields] = *step.key_count;
    if (step.index == nullptr) return;
    if (step.offsets == nullptr) {
      step.index[cell] = number_of(cell % step.rows * step.fields + field);
      return;
    }
    for (int item = step.offsets[cell]; item < step.offsets[cell + 1]; ++item)
      step.index[item] = number_of(item);
  }
};

// A thread for each key. No gradient is stale here, so none is damped.
struct UpdateRowsKernel {
  CacheStep step;

  CLICKMILL_MATHS int threads() const { return step.most_keys; }
  CLICKMILL_MATHS void operator()(int number) const {
    if (number >= *step.key_count) return;
    const CacheArguments& arguments = *step.arguments;
    const RowRules& rules = step.rules;
    const int slot = step.key_slots[number];
    CacheEntry& entry = arguments.table.entries[slot];
    if (entry.number < 0) return;
    if (entry.updates < UINT32_MAX) ++entry.updates;
    entry.stamp = arguments.clock + 1;
    entry.changed = 1;
    float* row = arguments.table.row(slot);
    adagrad(row + rules.dim, 1, step.linear_weight_gradients, number,
            rules.linear_rate * RowRules::linear_scale(arguments.rate_scale), row[rules.dim + 2]);
    if (rules.dim == 0) return;
    adagrad(row, rules.dim, step.embedding_gradients, number, rules.rate * arguments.rate_scale,
            row[rules.dim + 1]);
  }

 private:
  CLICKMILL_MATHS void adagrad(float* __restrict__ values, int count,
                               const float* __restrict__ gradients, int number, float rate,
                               float& sum) const {
    const auto slope = [&](int i) {
      return (gradients != nullptr ? gradients[number * count + i] : 0) + step.rules.l2 * values[i];
    };
    float squares = 0;
    CLICKMILL_UNROLL(8)
    for (int i = 0; i < count; ++i) squares += slope(i) * slope(i);
    sum += squares / static_cast<float>(count);
    const float factor = RowRules::adagrad_factor(rate, sum, 0.0F);
    CLICKMILL_UNROLL(8)
    for (int i = 0; i < count; ++i) values[i] += factor * slope(i);
  }
};

}  // namespace clickmill::cuda
