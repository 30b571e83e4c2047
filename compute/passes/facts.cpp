#include <algorithm>

#include "compute/passes/passes.h"

namespace clickmill {
namespace {

int64_t multiplications_of(const Node& node) {
  const auto size = [&](int input) { return size_of(node.inputs[input].shape); };
  const Shape& out = node.outputs[0].shape;
  if (const auto* product = std::get_if<op::MatMul>(&node.op)) {
    return size_of(out) * node.inputs[0].shape[product->transpose_a ? 0 : 1];
  }
  if (is_any<op::RowMatMul, op::FieldMatMul, op::FieldOuter>(node)) return size(0) * out[2];
  if (is_any<op::Bilinear>(node)) return out[0] * size(1);
  if (is_any<op::BilinearGradient>(node)) return 2 * out[0] * size(1);
  if (is_any<op::Recurrence, op::RecurrenceGradient>(node)) return out[0] * out[1] * size(1);
  return 0;
}

}  // namespace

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
  for (const Node& node : graph.nodes) flops += 2 * multiplications_of(node);
  return flops;
}

}  // namespace clickmill
