#include "models/table_inputs.h"

#include "models/click_counts.h"
#include "models/tower_graph.h"
#include "proto/signature_facts.h"

namespace clickmill {
namespace {

// Adds `part` [B, a table's fields, k] to its place in `all`, which is [B, features, width].
void place(Var part, const TableFields& fields, int64_t features, int64_t width, Var& all) {
  if (fields.size() < features || !std::ranges::is_sorted(fields.features)) {
    std::vector<int> columns;
    for (const int f : fields.features) {
      for (int i = 0; i < part[2]; ++i) columns.push_back(static_cast<int>(f * width + i));
    }
    part = reshape(index_add(flatten(part), columns, features * width), {-1, features, width});
  }
  all = all ? all + part : part;
}

}  // namespace

TableInputs::TableInputs(const Scope& net, GraphBuilder& graph, int64_t batch_rows, Features& x)
    : graph_(graph) {
  const pb::ModelSignature& signature = x.signature;
  const int64_t features = signature.features_size();
  const int64_t longest = longest_dim(signature);
  const std::vector<TableFields> all_fields = fields_by_table(signature);
  for (int t = 0; t < signature.tables_size(); ++t) {
    const pb::Table& table = signature.tables(t);
    const TableFields& fields = all_fields[t];
    const auto input = [&](const char* name, const Shape& shape, DType type = DType::kFloat) {
      return graph.input(name_in(table, name), shape, type);
    };
    const Var embeddings = input(tensor::kEmbeddings, {kVarying, table.dim()});
    const Var linear_weights = input(tensor::kLinearWeights, {kVarying, 1});
    CellIndex cells{batch_rows, input(tensor::kFieldStarts, {fields.size() + 1}, DType::kInt),
                    input(tensor::kIndex, {kVarying}, DType::kInt),
                    input(tensor::kOffsets, {fields.size() * batch_rows + 1}, DType::kInt)};
    if (!fields.has_lists) cells.offsets = {};
    if (fields.size() == 0) continue;
    if (table.counts_clicks()) {
      counts_ = &table;
      crosses_ = cells;
      x.linear_weights = flatten(x.linear_weights);
      const Var rows = gather(embeddings, cells);
      add_click_counts(net / table.name(), rows, gather(linear_weights, cells), x);
      continue;
    }
    for (const int f : fields.features)
      cells.summed.push_back(signature.features(f).pooling() == pb::Feature::SUM ? 1 : 0);
    if (table.dim() > 0) place(gather(embeddings, cells), fields, features, longest, x.embeddings);
    place(gather(linear_weights, cells), fields, features, 1, x.linear_weights);
    learned_.emplace_back(name_in(table, tensor::kLinearWeights), linear_weights);
    learned_.emplace_back(name_in(table, tensor::kEmbeddings), embeddings);
    for (const std::vector<HistoryLink>& links : parallel_histories(signature)) {
      std::vector<int> positions;
      positions.reserve(links.size());
      for (const HistoryLink& link : links) positions.push_back(fields.position_of(link.list));
      if (positions[0] == fields.size() || table.dim() == 0) continue;
      x.histories.push_back({links, gather_items(embeddings, cells, positions)});
      lists_.emplace_back(learned_.size() - 1, x.histories.back().items);
    }
  }
  x.linear_weights = flatten(x.linear_weights);
}

void TableInputs::add_training_outputs(const Var& losses, const Var& labels,
                                       const Var& row_weights) const {
  const Var loss = sum(losses, 0);
  Vars inputs;
  for (const auto& [name, rows] : learned_) inputs.push_back(rows);
  for (const auto& [input, items] : lists_) inputs.push_back(items.vectors);
  Vars gradients = graph_.differentiate(losses, inputs);
  for (size_t i = 0; i < lists_.size(); ++i) {
    const auto& [input, items] = lists_[i];
    if (const Var of_items = gradients[learned_.size() + i])
      gradients[input] = scatter_items(gradients[input], of_items, items);
  }
  graph_.output(tensor::kLoss, loss);
  for (size_t i = 0; i < learned_.size(); ++i) graph_.output(learned_[i].first, gradients[i]);
  if (counts_ == nullptr) return;
  // A server subtracts what is pushed.
  const auto count = [&](const char* name, const Var& of_each_row) {
    const Var cells = broadcast(of_each_row * -1, {crosses_.rows, crosses_.field_starts[0] - 1});
    graph_.output(name_in(*counts_, name),
                  scatter(reshape(cells, {crosses_.rows, -1, 1}), crosses_));
  };
  count(tensor::kEmbeddings, row_weights);
  count(tensor::kLinearWeights, row_weights * labels);
}

}  // namespace clickmill
