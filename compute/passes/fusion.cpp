#include <algorithm>

#include "compute/passes/passes.h"

namespace clickmill {
namespace {

bool is_whole_product(const Node& node) {
  return is_any<op::MatMul>(node) && !std::get<op::MatMul>(node.op).tiled;
}

// The bilinear and recurrence ops stream all their weights for each tile, so they need longer tiles
// than other ops do.
bool fuses(const Node& node) {
  return !is_whole_product(node) && !is_any<op::Scatter, op::Bilinear, op::BilinearGradient,
                                            op::Recurrence, op::RecurrenceGradient>(node);
}

// A node can join a stage only if each of its tiles reads just the same tile of the stage's
// results.
bool can_join(const Stage& stage, const Node& node, int64_t rows) {
  if (rows != stage.rows || !fuses(node) || !fuses(stage.nodes[0])) return false;
  const Tiling tiling = tiling_of(node);

  for (const Node& maker : stage.nodes) {
    const Tiling made = tiling_of(maker);
    for (size_t out = 0; out < maker.outputs.size(); ++out) {
      for (size_t in = 0; in < node.inputs.size(); ++in) {
        const bool same = node.inputs[in].storage == maker.outputs[out].storage;
        if (same && !(made.outputs[out] && tiling.inputs[in])) return false;
      }
    }
  }
  return true;
}

// Nodes that read only parameters go first, and nodes that finish the parameters' gradients go
// last, so that neither cuts a run of work on the batch in two.
std::vector<Node> in_fusing_order(const Graph& graph) {
  enum Turn { kParameters, kRows, kTotals };
  std::vector<Turn> turns(graph.storages.size(), kParameters);  // Of each storage's maker.
  std::vector<bool> is_total(graph.storages.size());
  const auto home = [&](const View& view) { return graph.storages[view.storage].home; };
  const auto is_constant = [&](const View& view) { return home(view) == Home::kConstant; };
  const auto totalled = [&](const View& view) -> bool { return is_total[view.storage]; };
  const auto has_rows = [&](const View& view) {
    return home(view) == Home::kInput || (turns[view.storage] == kRows && !totalled(view));
  };
  for (const Node& node : graph.nodes) {
    Turn turn = std::ranges::any_of(node.inputs, totalled) ? kTotals : kParameters;
    if (std::ranges::all_of(node.inputs, is_constant) || std::ranges::any_of(node.inputs, has_rows))
      turn = kRows;
    const Tiling tiling = tiling_of(node);
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      turns[node.outputs[i].storage] = turn;
      is_total[node.outputs[i].storage] = turn == kTotals || (turn == kRows && !tiling.outputs[i]);
    }
  }
  const auto turn_of = [&](const Node& node) { return turns[node.outputs[0].storage]; };
  // Sums across rows that later per-row work reads, such as batch norm's, stay where they are.
  for (auto index = std::ssize(graph.nodes) - 1; index >= 0; --index) {
    if (turn_of(graph.nodes[index]) != kRows) continue;
    for (const View& input : graph.nodes[index].inputs)
      turns[input.storage] = std::min(turns[input.storage], kRows);
  }
  std::vector<Node> nodes = graph.nodes;
  std::ranges::stable_sort(nodes, {}, turn_of);
  return nodes;
}

}  // namespace

Tiling tiling_of(const Node& node) {
  const Shape& shape = node.outputs[0].shape;
  Tiling tiling{shape[0], std::vector(node.inputs.size(), true),
                std::vector(node.outputs.size(), true)};
  const auto* product = std::get_if<op::MatMul>(&node.op);
  if (is_whole_product(node) || is_any<op::Scatter>(node)) {
    tiling.rows = 0;
  } else if (is_any<op::Map>(node)) {
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const Shape& input = node.inputs[i].shape;
      tiling.inputs[i] = input.size() == shape.size() && input[0] == shape[0];
    }
  } else if (is_any<op::FieldOuter>(node) || (product != nullptr && product->transpose_a) ||
             (is_any<op::Sum>(node) && std::get<op::Sum>(node.op).axis == 0)) {
    tiling.rows = node.inputs[0].shape[0];
    tiling.outputs[0] = false;
  } else if (is_any<op::Recurrence>(node)) {
    tiling.inputs[1] = tiling.inputs[2] = false;
  } else if (is_any<op::MatMul, op::FieldMatMul, op::Bilinear, op::RecurrenceGradient>(node)) {
    tiling.inputs[1] = false;
  } else if (is_any<op::BilinearGradient>(node)) {
    tiling.inputs[1] = tiling.inputs[3] = tiling.outputs[1] = false;
  } else if (is_any<op::Gather>(node)) {
    tiling.inputs.assign(node.inputs.size(), false);
  }
  return tiling;
}

std::vector<Stage> fuse(const Graph& graph) {
  const int64_t batch = batch_of(graph);
  std::vector<Stage> stages;
  for (Node& node : in_fusing_order(graph)) {
    int64_t rows = tiling_of(node).rows;
    if (rows > batch && rows % batch == 0) rows = batch;
    if (stages.empty() || !can_join(stages.back(), node, rows)) stages.push_back({rows, {}});
    stages.back().nodes.push_back(std::move(node));
  }
  return stages;
}

}  // namespace clickmill
