#include <algorithm>

#include "compute/passes/passes.h"

namespace clickmill {

int64_t batch_of(const Graph& graph) {
  const auto gather = std::ranges::find_if(graph.nodes, is_any<op::Gather>);
  return gather == graph.nodes.end() ? INT64_MAX : gather->outputs[0].shape[0];
}

bool trains(const Graph& graph) {
  return std::ranges::count(graph.storages, Home::kGradient, &Storage::home) > 0;
}

std::vector<int> count_readers(const Graph& graph) {
  std::vector<int> readers(graph.storages.size());
  for (const Node& node : graph.nodes) {
    for (const View& input : node.inputs) ++readers[input.storage];
  }
  return readers;
}

std::vector<bool> made_of_weights(const Graph& graph) {
  std::vector<bool> flags;
  for (const Storage& storage : graph.storages)
    flags.push_back(storage.home == Home::kParameter || storage.home == Home::kConstant);
  const auto is_flagged = [&](const View& view) -> bool { return flags[view.storage]; };
  for (const Node& node : graph.nodes) {
    if (is_any<op::Uniform>(node) || !std::ranges::all_of(node.inputs, is_flagged)) continue;
    for (const View& output : node.outputs)
      flags[output.storage] = graph.storages[output.storage].home == Home::kTemporary;
  }
  return flags;
}

int64_t product_flops(const Graph& graph) {
  int64_t flops = 0;
  for (const Node& node : graph.nodes) flops += 2 * node.facts().multiplications;
  return flops;
}

}  // namespace clickmill
