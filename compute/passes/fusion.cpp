#include <algorithm>

#include "compute/passes/passes.h"

namespace clickmill {
namespace {

// A node can join a stage only if each of its tiles reads just the same tile of the stage's
// results.
bool can_join(const Stage& stage, const Node& node, int64_t rows) {
  if (rows != stage.rows || !node.facts().tiling.fuses || !stage.nodes[0].facts().tiling.fuses)
    return false;
  const Tiling tiling = node.facts().tiling;

  for (const Node& maker : stage.nodes) {
    const Tiling made = maker.facts().tiling;
    for (size_t out = 0; out < maker.outputs.size(); ++out) {
      for (size_t in = 0; in < node.inputs.size(); ++in) {
        const bool same = node.inputs[in].storage == maker.outputs[out].storage;
        if (same && !(made.splits_output(out) && tiling.splits_input(in))) return false;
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
    const Tiling tiling = node.facts().tiling;
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      turns[node.outputs[i].storage] = turn;
      is_total[node.outputs[i].storage] =
          turn == kTotals || (turn == kRows && !tiling.splits_output(i));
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

std::vector<Stage> fuse(const Graph& graph) {
  const int64_t batch = batch_of(graph);
  std::vector<Stage> stages;
  for (Node& node : in_fusing_order(graph)) {
    int64_t rows = node.facts().tiling.rows;
    if (rows > batch && rows % batch == 0) rows = batch;
    if (stages.empty() || !can_join(stages.back(), node, rows)) stages.push_back({rows, {}});
    stages.back().nodes.push_back(std::move(node));
  }
  return stages;
}

}  // namespace clickmill
