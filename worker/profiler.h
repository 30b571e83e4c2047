#pragma once

#include <span>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "data/batch/batch.h"
#include "metrics/tallies.h"

namespace clickmill {

// Tallies labels and predictions for each watched group of values, over a share of the batches.
class Profiler {
 public:
  Profiler(const pb::ModelSignature& signature, int task, pb::Profile watched, double share);

  void add(const Batch& batch, std::span<const float> logits);
  const pb::Profile& profile() const { return profile_; }

 private:
  size_t position_;  // Of the task.
  pb::Task task_;
  pb::Profile profile_;
  EveryFew batches_;
  std::vector<bool> is_list_;
  std::vector<absl::flat_hash_map<Key, int>> group_of_;  // For each feature.
};

}  // namespace clickmill
