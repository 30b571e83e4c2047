#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <absl/functional/function_ref.h>

#include "data/batch/batch.h"

namespace clickmill {

// Keeps each key of a batch once, feature by feature, in the order of their first slots.
class KeyDeduplicator {
 public:
  explicit KeyDeduplicator(const pb::ModelSignature& signature);

  // Fills in the batch's keys, index and offsets from its cells.
  void deduplicate(Batch& batch);
  // Or, for a GPU that numbers them itself, fills in only the offsets. It writes every item to the
  // memory that room_for(count) gives, and then each feature's OOV key. Items go row by row, unless
  // there are lists; then they are in the order of the index.
  std::span<const Key> list_items(Batch& batch, absl::FunctionRef<Key*(size_t)> room_for);

 private:
  void read_feature(int feature, Batch& batch);
  void find_firsts();
  void number_feature(Batch& batch);

  std::vector<bool> is_list_;
  bool has_lists_;
  std::vector<Key> items_;  // Of one feature, after its OOV key.
  std::vector<Key> all_items_;
  // For each item:
  std::vector<int32_t> firsts_;  // The first with its key.
  std::vector<int32_t> numbers_;
  std::vector<int32_t> unsettled_;
  std::vector<int32_t> slots_;
};

}  // namespace clickmill
