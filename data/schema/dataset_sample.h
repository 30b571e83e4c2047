#pragma once

#include <vector>

#include "data/labels/label_order.h"
#include "data/labels/tasks.h"
#include "data/schema/feature_sample.h"

namespace clickmill {

// What about 50,000 training rows show, for schema inference. Size `features` and `tasks` first.
struct DatasetSample {
  std::vector<FeatureSample> features;
  double rows = 0;
  double weight = 0;
  std::vector<LabelSample> tasks;
  std::vector<float> first_labels;  // Of the rows of FeatureSample::first_keys().
  // In a funnel, how many labels after the first are 1, and how many of those follow a 0.
  double conversions = 0;
  double skipped_steps = 0;
  double bytes = 0;
  double share = 1;  // The fraction of the dataset that was sampled.
  bool whole = false;
  int64_t bad_rows = 0;
  bool only_the_start = false;
  LabelOrder order;
  uint64_t digest = 0;

  void read(std::vector<pb::Layout> files, const pb::ModelSignature& signature);
  // Why the sampled rows cannot be trained on, or nothing if they can.
  std::string fault(const pb::ModelSignature& signature, bool selected) const;

 private:
  // Returns the first label, or kNoLabel if that is missing or a quantity.
  float see(Cells cells, const pb::Layout& layout, const pb::ModelSignature& signature);
};

}  // namespace clickmill
