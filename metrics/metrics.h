#pragma once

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
  void add(double logit, bool clicked, double weight = 1);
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

  std::vector<Level> levels_;
  size_t sorted_ = 0;  // How many levels at the front are in order.
  uint32_t dropped_bits_ = 0;
  uint64_t rows_ = 0;
  double loss_ = 0;
  double predictions_ = 0;
};

// "AUC 0.7586, logloss 0.4823"
std::string describe(const pb::Scores& scores);

}  // namespace clickmill
