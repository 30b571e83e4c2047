#include <algorithm>

#include "compute/passes/passes.h"

namespace clickmill {

bool is_large_product(const Node& node) {
  const auto* product = std::get_if<op::MatMul>(&node.op);
  return product != nullptr && std::ranges::min(node.inputs[1].shape) >= kThinnestProduct &&
         (product->any_rows || node.outputs[0].shape[0] >= kThinnestProduct);
}

void score_rows_alike(Graph& graph) {
  for (Node& node : graph.nodes) {
    if (auto* product = std::get_if<op::MatMul>(&node.op)) product->any_rows = true;
  }
}

void lower_precision(Graph& graph) {
  std::vector<bool> wanted_narrow(graph.storages.size());
  std::vector<bool> wanted_wide(graph.storages.size());
  for (const Node& node : graph.nodes) {
    for (const View& input : node.inputs) {
      (is_large_product(node) ? wanted_narrow : wanted_wide)[input.storage] = true;
    }
  }

  std::vector<Node> nodes;
  std::vector<int> narrowed(graph.storages.size(), -1);
  const auto narrow = [&](const View& view) {
    if (narrowed[view.storage] >= 0) return;
    nodes.push_back({op::ToBfloat{}, {view}, {graph.add_temporary(view.shape, DType::kBfloat)}});
    narrowed[view.storage] = nodes.back().outputs[0].storage;
  };
  for (Node& node : graph.nodes) {
    if (is_large_product(node)) {
      for (View& input : node.inputs) {
        narrow(input);
        input.storage = narrowed[input.storage];
      }
    }
    nodes.push_back(node);
    // Narrowing comes straight after the node that makes a tensor, so that the two fuse.
    for (const View& output : node.outputs) {
      if (!wanted_narrow[output.storage]) continue;
      Storage& storage = graph.storages[output.storage];
      if (std::holds_alternative<op::Bilinear>(node.op) && !wanted_wide[output.storage] &&
          storage.home == Home::kTemporary) {
        // Its rows are too long for the cache, so it is written as bfloat directly.
        storage.type = DType::kBfloat;
        narrowed[output.storage] = output.storage;
      }
      narrow(output);
    }
  }
  graph.nodes = std::move(nodes);
}

}  // namespace clickmill
