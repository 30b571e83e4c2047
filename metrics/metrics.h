#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "proto/control.pb.h"

namespace clickmill {

// The probability that `predict` prints. AUC ranks these, so it is the AUC of the printed file.
inline float probability_of(double logit) { return static_cast<float>(1 / (1 + std::exp(-logit))); }

inline double logloss_of(double logit, bool clicked) {
  return std::max(clicked ? -logit : logit, 0.0) + std::log1p(std::exp(-std::abs(logit)));
}

// What a tower's output predicts: a probability, or a quantity.
float prediction_of(const pb::Task& task, double output);
// The loss that the task is trained under, before its weight.
double loss_of(const pb::Task& task, double output, double label);

// The logloss of always predicting `chance`, on rows with that click rate.
inline double constant_logloss(double chance, double click_rate) {
  return -(click_rate > 0 ? click_rate * std::log(chance) : 0) -
         (click_rate < 1 ? (1 - click_rate) * std::log1p(-chance) : 0);
}

// The same for the best constant, which is the scored rows' own click rate. A model's logloss over
// this is its normalised entropy.
inline double constant_logloss(const pb::Scores& scores) {
  return constant_logloss(scores.click_rate(), scores.click_rate());
}

// AUC, logloss and calibration over any number of rows, in fixed memory, and mergeable.
//
// It counts clicks and non-clicks at each distinct prediction, so AUC is exact for up to a million
// distinct predictions. Beyond that, predictions lose low bits until they fit. The rounding is
// relative to each prediction, so it makes no difference if they crowd near 0.
class Metrics {
 public:
  // Without a task, labels are 0 or 1. A quantity has errors in place of an AUC.
  explicit Metrics(pb::Task task = {}) : task_(std::move(task)) {}

  void add(double logit, double label, double weight = 1);
  void merge(const pb::MetricsPart& part);

  pb::MetricsPart part();
  pb::Scores scores();

 private:
  struct Level {
    uint32_t bits;  // The prediction's float bits, which sort as its value does.
    double clicks;  // By weight. Counts are exact up to 2^53.
    double others;
  };

  void compact();

  void add_ranking(pb::Scores& scores, double clicks, double others) const;
  void add_errors(pb::Scores& scores, double weight) const;
  void add_bands(pb::Scores& scores, double weight) const;

  // Weighted sums for a quantity. Labels are measured from the prior, so that no digits are lost.
  enum ErrorSum {
    kSquaredErrors,
    kAbsoluteErrors,
    kLabels,
    kSquaredLabels,
    kPriorLosses,
    kErrorSums
  };

  pb::Task task_;
  std::array<double, kErrorSums> error_sums_{};
  std::vector<Level> levels_;
  size_t sorted_ = 0;  // How many levels at the front are in order.
  uint32_t dropped_bits_ = 0;
  uint64_t rows_ = 0;
  double loss_ = 0;
  double predictions_ = 0;
};

// The scores of a model whose labels have these.
pb::Scores joined_scores(std::vector<pb::Scores> labels, const pb::ModelSignature& signature);
// Those of each label, whether there is one or several.
std::vector<const pb::Scores*> scores_by_label(const pb::Scores& scores);
// The labels' losses, summed by their weights. Early stopping goes by it.
double total_loss(const pb::Scores& scores);
// The same for always predicting each task's prior.
double total_loss_of_priors(const pb::Scores& scores, const pb::ModelSignature& signature);

// "AUC 0.7586, logloss 0.4823", for each label.
std::string describe(const pb::Scores& all);

}  // namespace clickmill
