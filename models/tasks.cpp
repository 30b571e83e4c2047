#include "models/tasks.h"

#include <cmath>

#include "models/tower_graph.h"
#include "proto/signature_facts.h"

namespace clickmill {
namespace {

Var loss_of(const pb::Task& task, const Var& output, const Var& label) {
  if (!is_quantity(task)) return logloss(output, label);
  if (task.loss() == pb::Task::POISSON) return poisson_loss(output, label * (1 / task.prior()));
  const Var error = output - (label + -task.prior()) * (1 / task.scale());
  if (task.loss() == pb::Task::SQUARED) return 0.5 * square(error);
  const Var clipped = stop_gradient(1 - relu(2 - relu(error + 1)));
  return clipped * (error - 0.5 * clipped);
}

}  // namespace

Var task_biases(const Scope& net, const pb::ModelSignature& signature) {
  Vars biases;
  for (int t = 0; t < signature.tasks_size(); ++t) {
    double rate = signature.tasks(t).prior();
    if (signature.funnel() && t > 0) rate = std::min(0.99, rate / signature.tasks(t - 1).prior());
    const double start = is_quantity(signature.tasks(t)) ? 0 : std::log(rate / (1 - rate));
    biases.push_back(net.param(tensor::of_task(t, "bias"), {1}, Init::constant(start)));
  }
  return concat(biases);
}

// With negative sampling, the tower still predicts the true odds. The first label's loss sees its
// logit shifted to the odds of the sampled rows. For the others, a kept row stands in for those
// that were dropped.
Var task_losses(const pb::ModelSignature& signature, const Vars& outputs, const Vars& labels,
                const Vars& row_weights) {
  Var losses;
  for (int t = 0; t < signature.tasks_size(); ++t) {
    Var output = outputs[t];
    Var weights = row_weights[t];
    if (signature.has_kept_negatives() && t == 0) {
      output = output + -std::log(signature.kept_negatives());
    } else if (signature.has_kept_negatives()) {
      const Var unlabelled = at_least(output.builder().constant(0), row_weights[0]);
      weights = weights * (1 + (1 - labels[0] - unlabelled) * (1 / signature.kept_negatives() - 1));
    }
    Var own = loss_of(signature.tasks(t), output, labels[t]) * weights;
    if (const double weight = signature.tasks(t).weight(); weight != 1) own = own * weight;
    losses = losses ? losses + own : own;
  }
  return losses;
}

}  // namespace clickmill
