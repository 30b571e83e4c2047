#include "models/tower_graph.h"

#include <cmath>

#include "models/catalog.h"
#include "models/dense_inputs.h"
#include "models/histories.h"
#include "models/table_inputs.h"
#include "models/tasks.h"
#include "proto/signature_facts.h"

namespace clickmill {
namespace {

// Runs the tower. If the settings ask, it adds a gate in front of a tower that has none of its own,
// and hidden layers beside a tower that has none. In a model without embeddings, both act on the
// linear weights.
Var with_plug_ins(const Scope& net, Features x, const ModelSettings& settings) {
  constexpr double kShallowScale = 30;  // Embeddings then learn about as fast as linear weights do.
  const Model& model = find_model(settings.name);
  if (model.gate == Gate::kNone && x.embeddings) {
    x.embeddings = gate(net / "gate", x.embeddings, *settings.gate);
  } else if (model.gate == Gate::kNone) {
    x.linear_weights = flatten(gate(
        net / "gate", reshape(x.linear_weights, {x.linear_weights[0], -1, 1}), *settings.gate));
  }
  Var logits = model.tower(net, x, settings);
  if (model.shallow && net.labels() > 1)
    logits = logits + output(net / "labels", x.flat() * kShallowScale);
  if (model.deep != Deep::kNone || settings.deep == Deep::kNone) return logits;
  return logits + deep_logit(net / "beside",
                             (x.embeddings ? x.flat() : x.linear_weights) * *settings.scale,
                             settings);
}

}  // namespace

Graph build_tower_graph(const ModelSettings& settings, const pb::ModelSignature& signature,
                        int64_t batch_rows, Mode mode, Parameters& parameters) {
  GraphBuilder graph(parameters);
  const Scope net(graph, mode == Mode::kTraining, signature.tasks_size());
  Features features{signature};
  const TableInputs tables(net, graph, batch_rows, features);
  features.bias = task_biases(net, signature);
  features.numbers = graph.input(tensor::kNumbers, {batch_rows, number_count(signature)});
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

  const Var matches = graph.input(
      tensor::kMatches, {batch_rows, kMatchNumbers * std::ssize(history_links(signature))});

  if (find_model(settings.name).attends && settings.attention)
    attend_to_histories(net / "attention", features, settings);
  add_matches(net / "matches", matches, features);
  add_vectors(net / "vectors", features);
  const Var logits = with_plug_ins(net, features, settings);
  Vars heads;
  for (int t = 0; t < net.labels(); ++t)
    heads.push_back(net.labels() == 1 ? logits : slice(logits, t, 1));
  if (mode == Mode::kScoring) {
    for (int t = 0; t < signature.tasks_size(); ++t)
      graph.output(tensor::of_task(t, tensor::kLogits), heads[t]);
    return graph.finish();
  }

  Var losses = task_losses(signature, heads, labels, row_weights);
  for (const Var& extra : Vars(graph.extra_losses())) losses = losses + extra * features.mask;
  tables.add_training_outputs(losses, labels[0], row_weights[0]);
  return graph.finish();
}

}  // namespace clickmill
