#include "models/tower_graph.h"

#include <algorithm>
#include <cmath>

#include "models/catalog.h"

namespace clickmill {

Graph build_tower_graph(const ModelSettings& settings, const pb::Schema& schema, int64_t batch_rows,
                        Mode mode, Parameters& parameters) {
  GraphBuilder graph(parameters);
  const Var vectors = graph.input({kVarying, settings.dim.value_or(0)});
  const Var weights = graph.input({kVarying, 1});
  CellIndex cells{batch_rows, graph.input({schema.fields_size() + 1}, DType::kInt),
                  graph.input({kVarying}, DType::kInt),
                  graph.input({schema.fields_size() * batch_rows + 1}, DType::kInt)};
  const Var labels = graph.input({batch_rows, 1});
  const Var row_weights = graph.input({batch_rows, 1});
  if (std::ranges::count(schema.fields(), pb::Field::LIST, &pb::Field::kind) == 0)
    cells.offsets = {};

  const Scope net(graph, mode == Mode::kTraining);
  const double prior = std::log(schema.click_rate() / (1 - schema.click_rate()));
  const Features features{settings.dim ? gather(vectors, cells) : Var(),
                          flatten(gather(weights, cells)),
                          net.param("bias", {1}, Init::constant(prior))};
  const Var logits = find_model(settings.name).tower(net, features, settings);
  if (mode == Mode::kScoring) {
    graph.output(logits);
    return graph.finish();
  }

  const Var losses = logloss(logits, labels) * row_weights;
  const Var loss = sum(losses, 0);
  const Vars gradients = graph.differentiate(losses, {weights, vectors});
  graph.output(loss);
  for (const Var& gradient : gradients) {
    if (gradient) graph.output(gradient);
  }
  return graph.finish();
}

}  // namespace clickmill
