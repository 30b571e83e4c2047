#include "models/tower_graph.h"

#include <cmath>

#include "models/catalog.h"
#include "models/table_inputs.h"
#include "proto/signature_facts.h"

namespace clickmill {
namespace {

// Runs the tower. If the settings ask, it adds a gate in front of a tower that has none of its own,
// and hidden layers beside a tower that has none. In a model without embeddings, both act on the
// linear weights.
Var with_plug_ins(const Scope& net, Features x, const ModelSettings& settings) {
  const Model& model = find_model(settings.name);
  if (model.gate == Gate::kNone && x.embeddings) {
    x.embeddings = gate(net / "gate", x.embeddings, *settings.gate);
  } else if (model.gate == Gate::kNone) {
    x.linear_weights = flatten(gate(
        net / "gate", reshape(x.linear_weights, {x.linear_weights[0], -1, 1}), *settings.gate));
  }
  Var logits = model.tower(net, x, settings);
  if (model.deep != Deep::kNone || settings.deep == Deep::kNone) return logits;
  return logits + deep_logit(net / "beside",
                             (x.embeddings ? x.embeddings : x.linear_weights) * *settings.scale,
                             settings);
}

double log_odds(const pb::Task& task) { return std::log(task.prior() / (1 - task.prior())); }

// The logits of each task. A tower has one output, so a later task's head is that plus a bias of
// its own.
Vars heads_of(const Scope& net, const Var& logits, const pb::ModelSignature& signature) {
  Vars heads = {logits};
  for (int t = 1; t < signature.tasks_size(); ++t) {
    const double offset = log_odds(signature.tasks(t)) - log_odds(signature.tasks(0));
    heads.push_back(logits + net.param(tensor::of_task(t, "bias"), {1}, Init::constant(offset)));
  }
  return heads;
}

}  // namespace

Graph build_tower_graph(const ModelSettings& settings, const pb::ModelSignature& signature,
                        int64_t batch_rows, Mode mode, Parameters& parameters) {
  GraphBuilder graph(parameters);
  const Scope net(graph, mode == Mode::kTraining);
  Features features{signature};
  const TableInputs tables(net, graph, batch_rows, features);
  features.bias = net.param("bias", {1}, Init::constant(log_odds(signature.tasks(0))));
  features.numbers = graph.input(tensor::kNumbers, {batch_rows, plain_number_count(signature)});
  features.continues =
      graph.input(tensor::kContinues, {batch_rows / window_of(signature), window_of(signature)});
  features.mask = graph.input(tensor::kMask, {batch_rows, 1});
  graph.set_mask(features.mask);
  Vars labels;
  Vars row_weights;
  for (int t = 0; t < signature.tasks_size(); ++t) {
    labels.push_back(graph.input(tensor::of_task(t, tensor::kLabels), {batch_rows, 1}));
    row_weights.push_back(graph.input(tensor::of_task(t, tensor::kRowWeights), {batch_rows, 1}));
  }

  Vars heads = heads_of(net, with_plug_ins(net, features, settings), signature);
  if (mode == Mode::kScoring) {
    for (int t = 0; t < signature.tasks_size(); ++t)
      graph.output(tensor::of_task(t, tensor::kLogits), heads[t]);
    return graph.finish();
  }

  // With negative sampling, the tower still predicts the true odds. Only the loss sees logits
  // shifted to the odds of the sampled rows.
  if (signature.has_kept_negatives()) heads[0] = heads[0] + -std::log(signature.kept_negatives());
  Var losses;
  for (int t = 0; t < signature.tasks_size(); ++t) {
    Var own = logloss(heads[t], labels[t]) * row_weights[t];
    if (const double weight = signature.tasks(t).weight(); weight != 1) own = own * weight;
    losses = losses ? losses + own : own;
  }
  for (const Var& extra : Vars(graph.extra_losses())) losses = losses + extra * features.mask;
  tables.add_training_outputs(losses, labels[0], row_weights[0]);
  return graph.finish();
}

}  // namespace clickmill
