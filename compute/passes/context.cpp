// Splits a sum or a product into the part that all rows share and the part that is each row's own.

#include <algorithm>
#include <tuple>

#include "compute/passes/passes.h"
#include "compute/passes/shared_numbers.h"

namespace clickmill {
namespace {

// A row of the batch as [outer, count, inner], for a node that sums over `count`.
struct Terms {
  int64_t outer;
  int64_t count;
  int64_t inner;

  // Where in the row these of the terms have their numbers.
  std::vector<int> places_of(const std::vector<int>& terms) const {
    std::vector<int> places;
    for (int64_t o = 0; o < outer; ++o) {
      for (const int term : terms) {
        for (int64_t i = 0; i < inner; ++i)
          places.push_back(static_cast<int>((o * count + term) * inner + i));
      }
    }
    return places;
  }
};

class ContextSplitter {
 public:
  ContextSplitter(Graph& graph, const std::map<int, std::vector<bool>>& shared_fields)
      : graph_(graph),
        batch_(batch_of(graph)),
        shared_(find_shared_numbers(graph, shared_fields)),
        of_weights_(made_of_weights(graph)),
        nodes_(std::exchange(graph.nodes, {})),
        makers_(graph.storages.size()) {}

  void run() {
    for (const Node& node : nodes_) {
      if (!split(node)) graph_.nodes.push_back(node);
      makers_[node.outputs[0].storage] = &node;
    }
    remove_dead_nodes(graph_);
  }

 private:
  bool split(const Node& node) {
    const auto* sum = std::get_if<op::Sum>(&node.op);
    const bool product = is_any<op::MatMul>(node) && of_weights_[node.inputs[1].storage] &&
                         !std::get<op::MatMul>(node.op).transpose_b;
    if (sum == nullptr && !product) return false;
    const View& x = node.inputs[0];
    const int axis = product ? 1 : sum->axis;
    if (shared_[x.storage].empty() || size_of(x.shape, 0, axis) % batch_ != 0) return false;
    const Terms terms{size_of(x.shape, 0, axis) / batch_, x.shape[axis],
                      size_of(x.shape, axis + 1)};
    std::vector<int> common;
    std::vector<int> own;
    const auto is_shared = [&](int place) -> bool { return shared_[x.storage][place]; };
    for (int term = 0; term < terms.count; ++term)
      (std::ranges::all_of(terms.places_of({term}), is_shared) ? common : own).push_back(term);
    constexpr int64_t kFewestWorthIt = 32;
    if (own.empty() || terms.outer * std::ssize(common) * terms.inner < kFewestWorthIt)
      return false;

    const auto part = [&](const std::vector<int>& chosen, int64_t rows) {
      const int taken = numbers_of(x, terms.places_of(chosen), rows).storage;
      const Shape shape = {rows * terms.outer, std::ssize(chosen)};
      const View result =
          product ? graph_.append(node.op, {{taken, shape}, weight_rows(node.inputs[1], chosen)})
                  : graph_.append(op::Sum{1}, {{taken, {shape[0], shape[1], terms.inner}}});
      return View{result.storage, {rows, size_of(result.shape) / rows}};
    };
    const View once = part(common, 1);
    const View each = part(own, batch_);
    graph_.nodes.push_back(
        {op::Map{fn::Add{}}, {each, once}, {{node.outputs[0].storage, each.shape}}});
    return true;
  }

  View weight_rows(const View& weights, const std::vector<int>& rows) {
    const Terms all{1, weights.shape[0], weights.shape[1]};
    return {selected(weights, all.places_of(rows), 1).storage, {std::ssize(rows), all.inner}};
  }

  // With 1 for `rows`, the whole tensor counts as one row, which starts with the batch's first.
  View selected(const View& x, std::vector<int> places, int64_t rows) {
    return graph_.append(op::IndexSelect{std::move(places)},
                         {{x.storage, {rows, size_of(x.shape) / rows}}});
  }

  // Some numbers of the first `rows` of x. Where x is made element by element, only those are made.
  View numbers_of(const View& x, const std::vector<int>& places, int64_t rows) {
    const auto [known, is_new] = parts_.try_emplace({x.storage, places, rows});
    if (!is_new) return known->second;
    const Node* maker = makers_[x.storage];
    if (!is_by_element(maker)) return known->second = selected(x, places, rows);
    std::vector<View> inputs;
    for (const View& input : maker->inputs) {
      if (!of_weights_[input.storage]) {
        inputs.push_back(numbers_of(input, places, rows));
      } else if (size_of(input.shape) == 1) {
        inputs.push_back({input.storage, {1, 1}});
      } else {
        std::vector<int> sources = places;
        for (int& place : sources)
          place = static_cast<int>(broadcast_source(place, maker->outputs[0].shape, input.shape));
        inputs.push_back(selected(input, sources, 1));
      }
    }
    return known->second = graph_.append(op::Map{std::get<op::Map>(maker->op).function}, inputs);
  }

  // A concat is a sum of IndexAdds, and is cheaper to make whole.
  bool is_by_element(const Node* node) const {
    const auto lines_up = [&](const View& input) {
      const Node* maker = makers_[input.storage];
      return of_weights_[input.storage] || (input.shape == node->outputs[0].shape &&
                                            (maker == nullptr || !is_any<op::IndexAdd>(*maker)));
    };
    return node != nullptr && is_any<op::Map>(*node) && std::ranges::all_of(node->inputs, lines_up);
  }

  Graph& graph_;
  int64_t batch_;
  // These four are of the graph as it was.
  std::vector<std::vector<bool>> shared_;
  std::vector<bool> of_weights_;
  std::vector<Node> nodes_;
  std::vector<const Node*> makers_;
  std::map<std::tuple<int, std::vector<int>, int64_t>, View> parts_;
};

// Work on one row cannot fuse with work on all of them, so the two take as few turns as they can.
void take_few_turns(Graph& graph) {
  const int64_t batch = batch_of(graph);
  const std::vector<bool> of_weights = made_of_weights(graph);
  std::vector<int> turns(graph.storages.size());  // An odd turn is for one row.
  for (const Node& node : graph.nodes) {
    int turn = 0;
    for (const View& input : node.inputs) turn = std::max(turn, turns[input.storage]);
    const auto& [made, shape] = node.outputs[0];
    if (!of_weights[made] && (turn % 2 == 0) != (shape[0] % batch == 0)) ++turn;
    for (const View& output : node.outputs) turns[output.storage] = turn;
  }
  std::ranges::stable_sort(graph.nodes, {},
                           [&](const Node& node) { return turns[node.outputs[0].storage]; });
}

}  // namespace

void share_context(Graph& graph, const std::map<int, std::vector<bool>>& shared_fields) {
  ContextSplitter(graph, shared_fields).run();
  take_few_turns(graph);
}

}  // namespace clickmill
