#pragma once

#include <vector>

#include "metrics/metrics.h"
#include "worker/profiler.h"

namespace clickmill {

// A worker's part in the scores of each label.
class Evaluator {
 public:
  // The last two are as for a Profiler.
  Evaluator(const pb::ModelSignature& signature, const pb::Profile& watched, double share);

  // Rows that are in a group go into `report`, since a group's AUC needs all workers' rows.
  void add(const Batch& batch, const std::vector<std::vector<float>>& logits, pb::Report& report);
  void finish(pb::Reply& reply);

 private:
  struct Label {
    Metrics metrics;
    Profiler profiler;
    bool ranked;
  };

  std::vector<Label> labels_;
};

}  // namespace clickmill
