#pragma once

#include <cstdint>
#include <optional>

#include "metrics/metrics.h"

namespace clickmill {

// Group AUC (GAUC): the mean of the groups' AUCs, each weighted by its total row weight. A group
// with only one class has no AUC and is left out. A group's rows must be added consecutively.
class GroupAuc {
 public:
  void add(uint64_t group, double logit, bool clicked, double weight) {
    if (group != group_) end_group();
    group_ = group;
    metrics_.add(logit, clicked ? 1 : 0, weight);
    weight_ += weight;
  }

  // `other` has other groups.
  void merge(GroupAuc& other) {
    other.end_group();
    groups_ += other.groups_;
    sum_ += other.sum_;
    total_weight_ += other.total_weight_;
  }

  void finish(pb::Scores& scores) {
    end_group();
    scores.set_groups(groups_);
    if (groups_ > 0) scores.set_group_auc(sum_ / total_weight_);
  }

 private:
  void end_group() {
    const pb::Scores own = std::exchange(metrics_, Metrics()).scores();
    const double weight = std::exchange(weight_, 0);
    if (!own.has_auc()) return;
    ++groups_;
    sum_ += weight * own.auc();
    total_weight_ += weight;
  }

  uint64_t group_ = 0;
  Metrics metrics_;
  double weight_ = 0;
  uint64_t groups_ = 0;
  double sum_ = 0;
  double total_weight_ = 0;
};

}  // namespace clickmill
