#pragma once

#include "inference/predictor.h"

namespace clickmill {

// Judges a saved model by rows that are in memory, on this host's CPUs.
class SampleScorer {
 public:
  SampleScorer(const Path& folder, const pb::Manifest& model);

  // The scores of the rows that have labels, and the counts of the columns of all.
  pb::Scores scores(const Rows& rows);
  // Adds permutation importance to `scores`: for each column, how much the logloss of `rows` rises
  // when that column's cells are shuffled among them.
  void add_importance(const Rows& rows, pb::Scores& scores);

 private:
  pb::Importance importance_of(const pb::Feature& feature, const Rows& rows,
                               const std::vector<float>& logits);

  std::shared_ptr<const Checkpoint> model_;
  const pb::ModelSignature& signature_;
  Predictor predictor_;
};

}  // namespace clickmill
