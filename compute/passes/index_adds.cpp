#include "compute/passes/passes.h"

namespace clickmill {

void join_index_adds(Graph& graph, size_t most) {
  const std::vector<int> readers = count_readers(graph);
  std::vector<const Node*> index_adds(graph.storages.size());  // Those with a single reader.
  for (Node& node : graph.nodes) {
    const auto* map = std::get_if<op::Map>(&node.op);
    const int made = node.outputs[0].storage;
    if (map != nullptr && std::holds_alternative<fn::Add>(map->function)) {
      const Node* a = index_adds[node.inputs[0].storage];
      const Node* b = index_adds[node.inputs[1].storage];
      if (a == nullptr || b == nullptr || node.inputs[0].shape != node.inputs[1].shape ||
          a->outputs[0].shape != b->outputs[0].shape || a->inputs.size() + b->inputs.size() > most)
        continue;
      node = {a->op, a->inputs, {{made, a->outputs[0].shape}}};
      node.inputs.insert(node.inputs.end(), b->inputs.begin(), b->inputs.end());
      std::vector<int>& columns = std::get<op::IndexAdd>(node.op).columns;
      const std::vector<int>& more = std::get<op::IndexAdd>(b->op).columns;
      columns.insert(columns.end(), more.begin(), more.end());
    }
    if (is_any<op::IndexAdd>(node) && readers[made] == 1) index_adds[made] = &node;
  }
  remove_dead_nodes(graph);
}

}  // namespace clickmill
