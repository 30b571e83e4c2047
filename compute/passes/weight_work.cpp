// Moves work from the rows to the weights, which do not change while a model scores.

#include <algorithm>
#include <optional>

#include "compute/passes/passes.h"

namespace clickmill {
namespace {

// A tensor that equals x w + shift.
struct Affine {
  Node product;
  std::optional<View> shift;
};

template <class Function>
bool applies(const Node& node) {
  const auto* map = std::get_if<op::Map>(&node.op);
  return map != nullptr && std::holds_alternative<Function>(map->function);
}

// Whether the node adds, subtracts or multiplies by one number for each column, or one for all.
bool is_by_column(const Node& node, int64_t columns) {
  if (!applies<fn::Add>(node) && !applies<fn::Subtract>(node) && !applies<fn::Multiply>(node))
    return false;
  const Shape& other = node.inputs[1].shape;
  return node.inputs[0].shape == node.outputs[0].shape && node.inputs[0].shape.back() == columns &&
         size_of(other) == other.back();
}

}  // namespace

void fold_scales(Graph& graph) {
  const std::vector<int> readers = count_readers(graph);
  const std::vector<bool> of_weights = made_of_weights(graph);
  const auto is_passed_on = [&](const View& view) {
    return readers[view.storage] == 1 && graph.storages[view.storage].home == Home::kTemporary;
  };
  std::map<int, Affine> affines;  // Those that are only passed on to one node.
  for (const Node& node : std::exchange(graph.nodes, {})) {
    const View& result = node.outputs[0];
    const bool by_weights = node.inputs.size() == 2 && of_weights[node.inputs[1].storage];
    const auto found = by_weights ? affines.find(node.inputs[0].storage) : affines.end();
    if (found == affines.end() || !is_by_column(node, found->second.product.outputs[0].shape[1])) {
      graph.nodes.push_back(node);
      if (by_weights && is_any<op::MatMul>(node) && !std::get<op::MatMul>(node.op).transpose_b &&
          is_passed_on(result))
        affines[result.storage] = {node, {}};
      continue;
    }
    auto [product, shift] = found->second;
    const Shape shape = product.outputs[0].shape;
    const View other{node.inputs[1].storage, {1, size_of(node.inputs[1].shape)}};
    if (!shift) {
      shift = graph.add_temporary({1, shape[1]});
      graph.storages.back().home = Home::kConstant;
    }
    shift = graph.append(node.op, {*shift, other});
    if (applies<fn::Multiply>(node))
      product.inputs[1] = graph.append(node.op, {product.inputs[1], other});
    const View unshifted = graph.append(product.op, product.inputs);
    graph.nodes.push_back({op::Map{fn::Add{}}, {unshifted, *shift}, {{result.storage, shape}}});
    if (is_passed_on(result)) affines[result.storage] = {product, shift};
  }
  remove_dead_nodes(graph);
}

std::vector<Node> take_weight_work(Graph& graph) {
  const std::vector<bool> of_weights = made_of_weights(graph);
  std::vector<Node> taken;
  for (Node& node : std::exchange(graph.nodes, {}))
    (of_weights[node.outputs[0].storage] ? taken : graph.nodes).push_back(std::move(node));
  for (const Node& node : graph.nodes) {
    for (const View& input : node.inputs) {
      Storage& storage = graph.storages[input.storage];
      storage.lasts = storage.home == Home::kTemporary && of_weights[input.storage];
    }
  }
  return taken;
}

}  // namespace clickmill
