#include <algorithm>

#include "compute/passes/passes.h"

namespace clickmill {

void tile_products(Graph& graph, bool integers) {
  // Each tile streams the weights, or adds to their gradient.
  const auto most_weights = [&](const Node& node) {
    return !is_large_product(node) ? 1 << 15 : integers ? 1 << 11 : 1 << 12;
  };
  const int64_t batch = batch_of(graph);
  // A short batch is better shared among threads by columns.
  const bool scores_many = !trains(graph) && batch >= 256;
  const auto tiles = [&](const Node& node, const View& weights) {
    return size_of(weights.shape) <= 1 << 20 && (scores_many || node.inputs[0].shape[0] > batch);
  };
  const auto as_one_field = [](const View& rows) {
    return View{rows.storage, {rows.shape[0], 1, rows.shape[1]}};
  };
  const auto as_stack = [](const View& w) { return View{w.storage, {1, w.shape[0], w.shape[1]}}; };
  std::vector<Node> nodes;
  for (Node& node : graph.nodes) {
    auto* product = std::get_if<op::MatMul>(&node.op);
    const View weights = product == nullptr     ? View()
                         : product->transpose_a ? node.outputs[0]
                                                : node.inputs[1];
    if (product == nullptr || size_of(weights.shape) > most_weights(node)) {
      if (integers && is_large_product(node)) product->tiled = tiles(node, weights);
      nodes.push_back(std::move(node));
      continue;
    }
    const View x = as_one_field(node.inputs[0]);
    View w = as_stack(weights);
    if (product->transpose_a) {
      nodes.push_back({op::FieldOuter{}, {x, as_one_field(node.inputs[1])}, {w}});
      continue;
    }
    if (product->transpose_b) {
      const View transposed = graph.add_temporary({1, w.shape[2], w.shape[1]});
      nodes.push_back({op::Transpose{}, {std::exchange(w, transposed)}, {transposed}});
    }
    nodes.push_back({op::FieldMatMul{}, {x, w}, {as_one_field(node.outputs[0])}});
  }
  graph.nodes = std::move(nodes);
}

}  // namespace clickmill
