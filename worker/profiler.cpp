#include "worker/profiler.h"

#include "metrics/metrics.h"
#include "metrics/tallies.h"

namespace clickmill {

Profiler::Profiler(pb::Profile watched, double share)
    : profile_(std::move(watched)), share_(std::min(1.0, share)) {
  for (const pb::FieldProfile& field : profile_.fields()) {
    for (int g = 0; g < field.groups_size(); ++g) {
      for (const Key key : field.groups(g).keys()) group_of_[key] = g;
    }
  }
}

void Profiler::add(const Batch& batch, std::span<const float> logits,
                   std::span<const float> attention) {
  const bool taken = due_ >= 1 && !profile_.fields().empty();
  due_ += share_ - (taken ? 1 : 0);
  if (!taken) return;
  const int fields = profile_.fields_size();
  for (size_t at = 0; at < logits.size(); ++at) {
    const double weight = batch.weights[at];
    if (weight == 0) continue;
    profile_.set_rows(profile_.rows() + weight);
    const double predicted = weight * probability_of(logits[at]);
    for (int f = 0; f < fields; ++f) {
      pb::FieldProfile& field = *profile_.mutable_fields(f);
      if (!attention.empty())
        field.set_attention(field.attention() + weight * attention[at * fields + f]);
      const size_t cell = f * logits.size() + at;
      const auto start = [&](size_t of) -> size_t {
        return batch.offsets.empty() ? of : batch.offsets[of];
      };
      for (size_t item = start(cell); item < start(cell + 1); ++item) {
        const auto found = group_of_.find(batch.keys.keys[batch.index[item]]);
        const int group = found == group_of_.end() ? field.groups_size() - 1 : found->second;
        add_to(*field.mutable_groups(group)->mutable_tally(), weight, weight * batch.labels[at],
               predicted);
      }
    }
  }
}

}  // namespace clickmill
