// Keeps rows that are too wide for the cache from being stored at all.

#include "compute/passes/passes.h"

namespace clickmill {

void multiply_pairs_as_made(Graph& graph) {
  const std::vector<int> readers = count_readers(graph);
  std::vector<const Node*> bilinears(graph.storages.size());  // Those with a single reader.
  std::vector<Node> nodes;
  for (const Node& node : graph.nodes) {
    const int made = node.outputs[0].storage;
    if (is_any<op::Bilinear>(node) && readers[made] == 1) bilinears[made] = &node;
    const Node* pairs = is_large_product(node) ? bilinears[node.inputs[0].storage] : nullptr;
    if (pairs == nullptr || node.inputs[0].shape[0] != pairs->outputs[0].shape[0]) {
      nodes.push_back(node);
      continue;
    }
    const View& e = pairs->inputs[0];
    const op::MatMul of_pairs{.of_pairs = true, .any_rows = std::get<op::MatMul>(node.op).any_rows};
    Node product{of_pairs, {e, node.inputs[1], pairs->inputs[1]}, node.outputs};
    if (pairs->inputs.size() > 2) {
      const View scales{pairs->inputs[2].storage, {e.shape[0], e.shape[1], 1}};
      product.inputs.push_back(graph.add_temporary(e.shape));
      nodes.push_back({op::Map{fn::Multiply{}}, {e, scales}, {product.inputs.back()}});
    }
    nodes.push_back(std::move(product));
  }
  graph.nodes = std::move(nodes);
  remove_dead_nodes(graph);
}

void repeat_outer_products(Graph& graph) {
  std::vector<const Node*> outers(graph.storages.size());
  std::vector<bool> read(graph.storages.size());
  std::vector<Node> nodes;
  for (const Node& node : graph.nodes) {
    Node reader = node;
    for (View& input : reader.inputs) {
      const Node* outer = outers[input.storage];
      if (outer != nullptr && read[input.storage]) {
        nodes.push_back({outer->op, outer->inputs, {graph.add_temporary(outer->outputs[0].shape)}});
        input.storage = nodes.back().outputs[0].storage;
      } else {
        read[input.storage] = true;
      }
    }
    nodes.push_back(std::move(reader));
    if (is_any<op::RowMatMul>(node) && node.inputs[1].shape[1] == 1)
      outers[node.outputs[0].storage] = &node;
  }
  graph.nodes = std::move(nodes);
}

}  // namespace clickmill
