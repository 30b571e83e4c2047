#include "models/tower_graph.h"

#include <cmath>

#include "models/catalog.h"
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

}  // namespace

Graph build_tower_graph(const ModelSettings& settings, const pb::ModelSignature& signature,
                        int64_t batch_rows, Mode mode, Parameters& parameters) {
  GraphBuilder graph(parameters);
  const Var embeddings = graph.input({kVarying, table_dim(settings, signature)});
  const Var linear_weights = graph.input({kVarying, 1});
  CellIndex cells{batch_rows, graph.input({signature.features_size() + 1}, DType::kInt),
                  graph.input({kVarying}, DType::kInt),
                  graph.input({signature.features_size() * batch_rows + 1}, DType::kInt)};
  if (!has_lists(signature)) cells.offsets = {};
  const Scope net(graph, mode == Mode::kTraining);
  const double prior = std::log(signature.click_rate() / (1 - signature.click_rate()));
  Features features{signature, embeddings[1] > 0 ? gather(embeddings, cells) : Var(),
                    flatten(gather(linear_weights, cells)),
                    net.param("bias", {1}, Init::constant(prior))};
  features.numbers = graph.input({batch_rows, plain_number_count(signature)});
  features.continues = graph.input({batch_rows / window_of(signature), window_of(signature)});
  features.mask = graph.input({batch_rows, 1});
  const Var labels = graph.input({batch_rows, 1});
  const Var row_weights = graph.input({batch_rows, 1});

  const Var logits = with_plug_ins(net, features, settings);
  if (mode == Mode::kScoring) {
    graph.output(logits);
    if (graph.attention()) graph.output(stop_gradient(graph.attention()));
    return graph.finish();
  }

  // With negative sampling, the tower still predicts the true odds. Only the loss sees logits
  // shifted to the odds of the sampled rows.
  const Var seen =
      signature.has_kept_negatives() ? logits + -std::log(signature.kept_negatives()) : logits;
  Var losses = logloss(seen, labels) * row_weights;
  for (const Var& extra : Vars(graph.extra_losses())) losses = losses + extra * features.mask;
  const Var loss = sum(losses, 0);
  const Vars gradients = graph.differentiate(losses, {linear_weights, embeddings});
  graph.output(loss);
  for (const Var& gradient : gradients) graph.output(gradient);
  return graph.finish();
}

}  // namespace clickmill
