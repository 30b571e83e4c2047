#include "worker/evaluator.h"

#include "proto/signature_facts.h"

namespace clickmill {

Evaluator::Evaluator(const pb::ModelSignature& signature, const pb::Profile& watched,
                     double share) {
  for (int t = 0; t < signature.tasks_size(); ++t)
    labels_.push_back({Metrics(signature.tasks(t)), Profiler(signature, t, watched, share),
                       !is_quantity(signature.tasks(t))});
}

void Evaluator::add(const Batch& batch, const std::vector<std::vector<float>>& logits,
                    pb::Report& report) {
  const size_t slots = batch.mask.size();
  for (size_t t = 0; t < labels_.size(); ++t) {
    labels_[t].profiler.add(batch, logits[t]);
    for (size_t i = 0; i < slots; ++i) {
      const float label = batch.labels[t * slots + i];
      const float weight = batch.weights[t * slots + i];
      if (weight == 0) continue;
      labels_[t].metrics.add(logits[t][i], label, weight);
      if (batch.groups[i] == 0 || !labels_[t].ranked) continue;
      pb::GroupedRows& rows = *report.mutable_grouped_rows();
      rows.add_tasks(t);
      rows.add_groups(batch.groups[i]);
      rows.add_logits(logits[t][i]);
      rows.add_clicked(label > 0);
      rows.add_weights(weight);
    }
  }
}

void Evaluator::finish(pb::Reply& reply) {
  for (Label& label : labels_) {
    *reply.add_metrics() = label.metrics.part();
    *reply.add_profiles() = label.profiler.profile();
  }
}

}  // namespace clickmill
