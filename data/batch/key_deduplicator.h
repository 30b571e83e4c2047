#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "data/batch/batch.h"
#include "data/encode/crosses.h"
#include "proto/signature_facts.h"

namespace clickmill {

// Keeps each key of a batch once, field by field, in the order of their first slots.
class KeyDeduplicator {
 public:
  explicit KeyDeduplicator(const pb::ModelSignature& signature);

  // Fills in the batch's `keys` and `cell_keys` from its encoded rows.
  void deduplicate(Batch& batch);

 private:
  void start_batch(Batch& batch) const;
  void append_items(int feature, const Batch& batch, std::vector<int32_t>& offsets);
  void read_cross(const CrossKeys& cross, const Batch& batch);
  void find_firsts();
  void number_items(KeySet& keys, std::vector<int32_t>& index);

  std::vector<TableFields> tables_;
  std::vector<bool> is_list_;  // These three are by feature.
  std::vector<bool> is_history_;
  std::vector<Key> oov_keys_;
  std::vector<CrossKeys> crosses_;
  std::vector<Key> items_;  // An OOV key, and then the items of the fields that share it.
  // For each item:
  std::vector<int32_t> firsts_;  // The first with its key.
  std::vector<int32_t> numbers_;
  std::vector<int32_t> unresolved_;
  std::vector<int32_t> slots_;
};

}  // namespace clickmill
