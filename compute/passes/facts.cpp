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

int64_t product_flops(const Graph& graph) {
  int64_t flops = 0;
  for (const Node& node : graph.nodes) flops += 2 * node.facts().multiplications;
  return flops;
}

}  // namespace clickmill
