#include <algorithm>

#include "compute/passes/passes.h"

namespace clickmill {

void remove_dead_nodes(Graph& graph) {
  std::vector<bool> read(graph.storages.size());
  const auto is_needed = [&](const View& output) {
    return read[output.storage] || graph.storages[output.storage].home != Home::kTemporary;
  };
  std::vector<Node> kept;
  std::ranges::reverse(graph.nodes);
  for (Node& node : graph.nodes) {
    if (std::ranges::none_of(node.outputs, is_needed)) continue;
    for (const View& input : node.inputs) read[input.storage] = true;
    kept.push_back(std::move(node));
  }
  std::ranges::reverse(kept);
  graph.nodes = std::move(kept);
}

}  // namespace clickmill
