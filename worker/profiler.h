#pragma once

#include <span>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "data/batch/batch.h"
#include "proto/model.pb.h"

namespace clickmill {

// Tallies labels and predictions for each watched group of values, over a share of the batches.
class Profiler {
 public:
  Profiler(const pb::ModelSignature& signature, pb::Profile watched, double share);

  // `attention` has a weight for each feature of each slot, or is empty.
  void add(const Batch& batch, std::span<const float> logits, std::span<const float> attention);
  const pb::Profile& profile() const { return profile_; }

 private:
  pb::Profile profile_;
  double share_;
  double due_ = 1;  // A batch is taken each time this reaches 1.
  std::vector<bool> is_list_;
  std::vector<absl::flat_hash_map<Key, int>> group_of_;  // For each feature.
};

}  // namespace clickmill
