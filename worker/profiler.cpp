#include "worker/profiler.h"

#include "metrics/metrics.h"
#include "metrics/tallies.h"
#include "proto/signature_facts.h"

namespace clickmill {

Profiler::Profiler(const pb::ModelSignature& signature, int task, pb::Profile watched, double share)
    : position_(task), task_(signature.tasks(task)), profile_(std::move(watched)), batches_(share) {
  for (const pb::Feature& feature : signature.features()) is_list_.push_back(is_list(feature));
  for (const pb::FeatureProfile& feature : profile_.features()) {
    group_of_.emplace_back();
    for (int g = 0; g < feature.groups_size(); ++g) {
      for (const Key key : feature.groups(g).keys()) group_of_.back()[key] = g;
    }
  }
}

void Profiler::add(const Batch& batch, std::span<const float> logits) {
  if (profile_.features().empty() || !batches_.take()) return;
  std::vector<bool> counted;  // A row counts once for a group, however many of its items are in it.
  const int features = profile_.features_size();
  for (size_t at = 0; at < logits.size(); ++at) {
    const double weight = batch.weights[position_ * logits.size() + at];
    if (weight == 0) continue;
    profile_.set_rows(profile_.rows() + weight);
    const double predicted = weight * prediction_of(task_, logits[at]);
    for (int f = 0; f < features; ++f) {
      pb::FeatureProfile& feature = *profile_.mutable_features(f);
      counted.assign(feature.groups_size(), false);
      const Key& cell = batch.encoded.keys[at * features + f];
      for (const Key key : is_list_[f] ? batch.encoded.list(cell) : std::span(&cell, 1)) {
        const auto found = group_of_[f].find(key);
        const int group = found == group_of_[f].end() ? feature.groups_size() - 1 : found->second;
        if (counted[group]) continue;
        counted[group] = true;
        add_to(*feature.mutable_groups(group)->mutable_tally(), weight,
               weight * batch.labels[position_ * logits.size() + at], predicted);
      }
    }
  }
}

}  // namespace clickmill
