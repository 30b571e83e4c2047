#include <algorithm>

#include "compute/passes/passes.h"

namespace clickmill {
namespace {

// The last four stream all their weights for each tile, so they want longer tiles than others do.
bool fuses(const Node& node) {
  return !is_any<op::MatMul, op::Scatter, op::Bilinear, op::BilinearGradient, op::Recurrence,
                 op::RecurrenceGradient>(node);
}

// A tile of a node can run only if all that it reads from the stage is the same tile.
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

// Work on parameters alone goes first, so that it does not cut a run of work on the batch in two.
std::vector<Node> parameter_work_first(const Graph& graph) {
  std::vector<bool> from_batch(graph.storages.size());
  const auto is_from_batch = [&](const View& view) {
    return from_batch[view.storage] || graph.storages[view.storage].home == Home::kInput;
  };
  for (const Node& node : graph.nodes) {
    const bool from_parameters = !node.inputs.empty() &&
                                 std::ranges::none_of(node.inputs, is_from_batch) &&
                                 std::ranges::any_of(node.inputs, [&](const View& view) {
                                   return graph.storages[view.storage].home != Home::kConstant;
                                 });
    for (const View& output : node.outputs) from_batch[output.storage] = !from_parameters;
  }
  std::vector<Node> nodes = graph.nodes;
  std::stable_partition(nodes.begin(), nodes.end(),
                        [&](const Node& node) { return !is_from_batch(node.outputs[0]); });
  return nodes;
}

}  // namespace

Tiling tiling_of(const Node& node) {
  const Shape& shape = node.outputs[0].shape;
  Tiling tiling{shape[0], std::vector(node.inputs.size(), true),
                std::vector(node.outputs.size(), true)};
  if (is_any<op::MatMul, op::Scatter>(node)) {
    tiling.rows = 0;
  } else if (is_any<op::Map>(node)) {
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const Shape& input = node.inputs[i].shape;
      tiling.inputs[i] = input.size() == shape.size() && input[0] == shape[0];
    }
  } else if (is_any<op::FieldOuter>(node) ||
             (is_any<op::Sum>(node) && std::get<op::Sum>(node.op).axis == 0)) {
    tiling.rows = node.inputs[0].shape[0];
    tiling.outputs[0] = false;
  } else if (is_any<op::Recurrence>(node)) {
    tiling.inputs[1] = tiling.inputs[2] = false;
  } else if (is_any<op::FieldMatMul, op::Bilinear, op::RecurrenceGradient>(node)) {
    tiling.inputs[1] = false;
  } else if (is_any<op::BilinearGradient>(node)) {
    tiling.inputs[1] = tiling.inputs[3] = tiling.outputs[1] = false;
  } else if (is_any<op::Gather>(node)) {
    tiling.inputs.assign(node.inputs.size(), false);
  }
  return tiling;
}

std::vector<Stage> fuse(const Graph& graph) {
  const auto gather = std::ranges::find_if(graph.nodes, is_any<op::Gather>);
  const int64_t batch = gather == graph.nodes.end() ? INT64_MAX : tiling_of(*gather).rows;
  std::vector<Stage> stages;
  for (Node& node : parameter_work_first(graph)) {
    int64_t rows = tiling_of(node).rows;
    if (rows > batch && rows % batch == 0) rows = batch;
    if (stages.empty() || !can_join(stages.back(), node, rows)) stages.push_back({rows, {}});
    stages.back().nodes.push_back(std::move(node));
  }
  return stages;
}

}  // namespace clickmill
