#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <absl/functional/function_ref.h>

#include "data/batch/batch.h"
#include "proto/signature_facts.h"

namespace clickmill {

// Keeps each key of a batch once, field by field, in the order of their first slots.
class KeyDeduplicator {
 public:
  explicit KeyDeduplicator(const pb::ModelSignature& signature);

  // Fills in the batch's `keys` and `cell_keys` from its encoded rows.
  void deduplicate(Batch& batch);
  // Or, for a GPU that numbers the keys itself, fills in only the offsets. It writes every item to
  // the memory that room_for(count) gives, and then each field's OOV key. Items go row by row,
  // unless there are lists; then they are in the order of the index. All features must have one
  // table, and rows of their own.
  std::span<const Key> all_keys(Batch& batch, absl::FunctionRef<Key*(size_t)> room_for);

 private:
  void start_batch(Batch& batch) const;
  void append_items(int feature, const Batch& batch, std::vector<int32_t>& offsets);
  void find_firsts();
  void number_items(KeySet& keys, std::vector<int32_t>& index);

  std::vector<TableFields> tables_;
  std::vector<bool> is_list_;  // These two are by feature.
  std::vector<Key> oov_keys_;
  std::vector<Key> items_;  // An OOV key, and then the items of the fields that share it.
  // For each item:
  std::vector<int32_t> firsts_;  // The first with its key.
  std::vector<int32_t> numbers_;
  std::vector<int32_t> unresolved_;
  std::vector<int32_t> slots_;
};

}  // namespace clickmill
