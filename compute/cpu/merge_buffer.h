#pragma once

#include <algorithm>
#include <vector>

#include "compute/backend.h"
#include "compute/cpu/step.h"

namespace clickmill::cpu {

// The CPU's buffer for merging this worker's tower with the other workers' towers. It borrows the
// machine and the weights.
class CpuMergeBuffer : public MergeBuffer {
 public:
  CpuMergeBuffer(Machine& machine, const Parameters& parameters, float* weights)
      : machine_(machine),
        weights_(weights),
        base_(parameters.trained_size()),
        values_(parameters.arena_size()) {}

  void take_change() override {
    apply<fn::TakeChange>();
    std::copy(weights_ + base_.size(), weights_ + values_.size(), values_.data() + base_.size());
  }
  bool is_ready() override { return true; }
  std::span<float> values() override { return values_; }
  void give_merged() override {}
  void adopt_merged() override {
    ++machine_.weights_version;
    apply<fn::AdoptMerged>();
  }

 private:
  template <class Half>
  void apply() {
    for (size_t i = 0; i < base_.size(); ++i) Half::apply(weights_[i], base_[i], values_[i]);
  }

  Machine& machine_;
  float* weights_;
  std::vector<float> base_;
  std::vector<float> values_;
};

}  // namespace clickmill::cpu
