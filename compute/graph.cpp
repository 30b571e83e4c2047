#include "compute/graph.h"

#include <algorithm>

#include <glog/logging.h>

#include "compute/ops.h"
#include "compute/passes/passes.h"

namespace clickmill {

Facts Node::facts() const {
  Shapes shapes;
  for (const View& input : inputs) shapes.push_back(input.shape);
  return std::visit([&](const auto& own) { return own.facts(shapes); }, op);
}

Var GraphBuilder::new_tensor(const Shape& shape, Storage storage) {
  storage.size = size_of(shape);
  graph_.storages.push_back(storage);
  return {*this, {static_cast<int>(graph_.storages.size()) - 1, shape}};
}

int slot_named(const std::vector<std::string>& names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? -1 : static_cast<int>(found - names.begin());
}

Var GraphBuilder::input(std::string name, const Shape& shape, DType type) {
  const auto slot = static_cast<int>(graph_.inputs.size());
  graph_.inputs.push_back(std::move(name));
  return new_tensor(shape, {.home = Home::kInput, .type = type, .slot = slot});
}

void GraphBuilder::output(std::string name, const Var& value) {
  if (value) move_home(value, Home::kOutput, static_cast<int>(graph_.outputs.size()));
  graph_.outputs.push_back(std::move(name));
}

void GraphBuilder::track(const Var& statistic, const Var& value) {
  move_home(stop_gradient(value), Home::kGradient, graph_.storages[statistic.view().storage].slot);
}

Var GraphBuilder::parameter(const Parameter& declared) {
  const Shape& shape = declared.shape;
  const int slot = parameters_.declare(declared);
  for (int id = 0; id < std::ssize(graph_.storages); ++id) {
    const Storage& known = graph_.storages[id];
    if (known.home == Home::kParameter && known.slot == slot) return {*this, {id, shape}};
  }
  return new_tensor(shape, {.home = Home::kParameter, .slot = slot});
}

Var GraphBuilder::constant(double value, const Shape& shape) {
  return new_tensor(shape, {.home = Home::kConstant, .constant = static_cast<float>(value)});
}

Vars GraphBuilder::add_with_outputs(op::Op op, const Vars& inputs) {
  Node node{std::move(op), {}, {}};
  Vars outputs;
  for (const Var& input : inputs) {
    if (input) node.inputs.push_back(input.view());  // An optional last input may be absent.
  }
  const Shapes shapes = node.facts().outputs;
  for (const Shape& shape : shapes) {
    outputs.push_back(new_tensor(shape, {}));
    node.outputs.push_back(outputs.back().view());
  }
  rules_.push_back({node.inputs, nullptr});
  graph_.nodes.push_back(std::move(node));
  return outputs;
}

Var GraphBuilder::add(op::Op op, const Vars& inputs, GradientRule rule) {
  Var output = add_with_outputs(std::move(op), inputs)[0];
  set_rule(std::move(rule));
  return output;
}

Var GraphBuilder::with_gradient(const Var& result, const Vars& sources, GradientRule rule) {
  CHECK_EQ(result.view().storage, graph_.nodes.back().outputs[0].storage);
  rules_.back() = {{}, std::move(rule)};
  for (const Var& source : sources) rules_.back().sources.push_back(source.view());
  return result;
}

// The node that makes the value writes it straight to its new home. Only a value that has a home
// already is copied.
void GraphBuilder::move_home(Var value, Home home, int slot) {
  if (graph_.storages[value.view().storage].home != Home::kTemporary) value = stop_gradient(value);
  graph_.storages[value.view().storage].home = home;
  graph_.storages[value.view().storage].slot = slot;
}

Vars GraphBuilder::differentiate(const Var& loss, const Vars& inputs) {
  Vars gradients(graph_.storages.size());  // Indexed by storage, so that a reshape needs no rule.
  const auto gradient_of = [&](const View& view) {
    const Var& gradient = gradients[view.storage];
    return gradient ? Var(*this, {gradient.view().storage, view.shape}) : Var();
  };
  gradients[loss.view().storage] = constant(1, loss.shape());

  for (auto index = std::ssize(graph_.nodes) - 1; index >= 0; --index) {
    // Copies, because the rule adds nodes.
    const Node node = graph_.nodes[index];
    const Rule rule = rules_[index];
    const Var dy = gradient_of(node.outputs[0]);
    if (!dy || !rule.parts) continue;
    const Vars parts = rule.parts(dy, Var(*this, node.outputs[0]));
    for (size_t i = 0; i < parts.size(); ++i) {
      if (!parts[i]) continue;
      const View& input = rule.sources.at(i);
      CHECK(parts[i].shape() == input.shape) << "wrong gradient shape from op " << node.op.index();
      const Var so_far = gradient_of(input);
      gradients[input.storage] = so_far ? so_far + parts[i] : parts[i];
    }
  }

  for (size_t id = 0; id < gradients.size(); ++id) {
    const Storage storage = graph_.storages[id];
    if (storage.home == Home::kParameter && gradients[id]) {
      move_home(gradients[id], Home::kGradient, storage.slot);
    }
  }
  Vars wanted;
  for (const Var& input : inputs) wanted.push_back(gradient_of(input.view()));
  return wanted;
}

Graph GraphBuilder::finish() const {
  Graph graph = graph_;
  remove_dead_nodes(graph);
  return graph;
}

}  // namespace clickmill
