#pragma once

#include <vector>

#include "data/labels/label_order.h"
#include "data/schema/feature_sample.h"

namespace clickmill {

// What about 50,000 training rows show, for schema inference. Size `features` and `tasks` first.
struct DatasetSample {
  std::vector<FeatureSample> features;
  double rows = 0;
  double weight = 0;
  struct Labels {
    double labelled = 0;  // Both are sums of row weights.
    double clicks = 0;
    float label = 0;  // Of the row in hand.
  };
  std::vector<Labels> tasks;
  double bytes = 0;
  double share = 1;  // The fraction of the dataset that was sampled.
  bool whole = false;
  int64_t bad_rows = 0;
  bool only_the_start = false;
  bool zeros = false;
  bool minus_ones = false;
  LabelOrder order;
  uint64_t digest = 0;

  void read(std::vector<pb::Layout> files, const pb::ModelSignature& signature);
  // Why the sampled rows cannot be trained on, or null if they can.
  const char* fault(bool selected) const;

 private:
  void see(Cells cells, const pb::Layout& layout, const pb::ModelSignature& signature);
};

}  // namespace clickmill
