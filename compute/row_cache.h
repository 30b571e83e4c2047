#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "base/row_records.h"
#include "base/row_rules.h"

namespace clickmill {

// The slots of one table's inputs and outputs in a graph. A cache stands in for all but the
// offsets.
struct TableSlots {
  int embeddings;
  int linear_weights;
  int field_starts;
  int index;
  int offsets;
  int embedding_gradients;
  int linear_weight_gradients;
};

struct RowCacheSpec {
  RowRules rules;
  int64_t batch_rows = 0;
  int fields = 0;
  int64_t expected_keys = 0;           // It starts with room for these, and grows.
  std::optional<uint64_t> most_bytes;  // Half of the GPU's free memory, if it is not given.
  TableSlots slots{};
};

// What a training step needs if its rows are in the cache.
struct CachedStep {
  int64_t keys = 0;    // How many were looked up.
  RowRecords fetched;  // What the servers know of the keys that missing() gave for this batch.
  bool count_occurrences = true;
  uint64_t seed = 0;  // Of key dropout.
  float rate_scale = 1;
};

// Table rows that are kept on a GPU, where a training step looks them up and updates them as a
// server would. A key is fetched once, when it is first met, and is written back only on request.
// So it must be the table's only writer. What is trained does not depend on what it holds.
//
// A batch passes through look_up() and missing(), and then has its step, whose Feed has a
// CachedStep. It belongs to its back end's thread, and must not outlive the training program.
class RowCache {
 public:
  // How many batches may have been looked up, and not finished their steps.
  static constexpr int kMostBatches = 6;

  virtual ~RowCache() = default;

  // Memory from which look_up() can copy while its caller goes on. Any thread may call this.
  virtual std::shared_ptr<Key> allocate_keys(int64_t count) = 0;

  // Whether that many more keys would fit, even if all were new.
  virtual bool has_room_for(int64_t keys) const = 0;
  // `keys` has each item of the batch, and then each field's OOV key. Items go row by row; or if
  // the graph takes offsets, in the order of op::Gather's index.
  virtual void look_up(std::span<const Key> keys) = 0;
  // Waits for that, and gives the keys that are new to the cache. They last until the next call.
  virtual std::span<const Key> missing() = 0;

  // Calls store(records, steps) for all that has changed, a part at a time. The steps add up to
  // those since the last call.
  virtual void write_back(const std::function<void(const RowRecords&, uint32_t)>& store) = 0;
  // Forgets all keys, and the batches that have not started. It then has room for at least `keys`.
  virtual void clear(int64_t keys) = 0;
};

}  // namespace clickmill
