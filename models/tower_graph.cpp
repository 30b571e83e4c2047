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

// Looks each table up, and sets the features' embeddings and linear weights in `x`. Where tables
// differ in length, the shorter embeddings end in zeros. Returns the inputs that are table rows.
std::vector<std::pair<std::string, Var>> look_up(GraphBuilder& graph, int64_t rows, Features& x) {
  const pb::ModelSignature& signature = x.signature;
  const int64_t features = signature.features_size();
  const int64_t longest = std::ranges::max(signature.tables(), {}, &pb::Table::dim).dim();
  // Adds [B, the table's fields, k] to its place in `all`, which is [B, features, width].
  const auto place = [&](Var part, const TableFields& fields, int64_t width, Var& all) {
    if (fields.size() < features || !std::ranges::is_sorted(fields.features)) {
      std::vector<int> columns;
      for (const int f : fields.features) {
        for (int i = 0; i < part[2]; ++i) columns.push_back(static_cast<int>(f * width + i));
      }
      part = reshape(index_add(flatten(part), columns, features * width), {rows, features, width});
    }
    all = all ? all + part : part;
  };

  std::vector<std::pair<std::string, Var>> table_rows;
  const std::vector<TableFields> all_fields = fields_by_table(signature);
  for (int t = 0; t < signature.tables_size(); ++t) {
    const pb::Table& table = signature.tables(t);
    const TableFields& fields = all_fields[t];
    const auto input = [&](const char* name, const Shape& shape, DType type = DType::kFloat) {
      return graph.input(name_in(table, name), shape, type);
    };
    const Var embeddings = input(tensor::kEmbeddings, {kVarying, table.dim()});
    const Var linear_weights = input(tensor::kLinearWeights, {kVarying, 1});
    CellIndex cells{rows, input(tensor::kFieldStarts, {fields.size() + 1}, DType::kInt),
                    input(tensor::kIndex, {kVarying}, DType::kInt),
                    input(tensor::kOffsets, {fields.size() * rows + 1}, DType::kInt)};
    if (!fields.has_lists) cells.offsets = {};
    for (const int f : fields.features)
      cells.summed.push_back(signature.features(f).pooling() == pb::Feature::SUM ? 1 : 0);
    if (table.dim() > 0) place(gather(embeddings, cells), fields, longest, x.embeddings);
    place(gather(linear_weights, cells), fields, 1, x.linear_weights);
    table_rows.emplace_back(name_in(table, tensor::kLinearWeights), linear_weights);
    table_rows.emplace_back(name_in(table, tensor::kEmbeddings), embeddings);
  }
  x.linear_weights = flatten(x.linear_weights);
  return table_rows;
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
  const auto table_rows = look_up(graph, batch_rows, features);
  features.bias = net.param("bias", {1}, Init::constant(log_odds(signature.tasks(0))));
  features.numbers = graph.input(tensor::kNumbers, {batch_rows, plain_number_count(signature)});
  features.continues =
      graph.input(tensor::kContinues, {batch_rows / window_of(signature), window_of(signature)});
  features.mask = graph.input(tensor::kMask, {batch_rows, 1});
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
    if (graph.attention()) graph.output(tensor::kAttention, stop_gradient(graph.attention()));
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
  const Var loss = sum(losses, 0);
  Vars differentiated;
  for (const auto& [name, rows] : table_rows) differentiated.push_back(rows);
  const Vars gradients = graph.differentiate(losses, differentiated);
  graph.output(tensor::kLoss, loss);
  for (size_t i = 0; i < gradients.size(); ++i) graph.output(table_rows[i].first, gradients[i]);
  return graph.finish();
}

}  // namespace clickmill
