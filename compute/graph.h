// The static graph. A model function builds it once, from shapes alone; gradients are more nodes;
// passes rewrite it; and a back end turns it into a program.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "compute/parameters.h"
#include "compute/primitives.h"
#include "compute/shape.h"

namespace clickmill {

// Where a tensor's numbers live.
enum class Home : uint8_t { kTemporary, kConstant, kInput, kOutput, kParameter, kGradient };

struct Storage {
  Home home = Home::kTemporary;
  DType type = DType::kFloat;
  int64_t size = 0;    // In elements; negative if it varies.
  int slot = 0;        // Which input, output or parameter.
  float constant = 0;  // The value of every element of a constant.
  bool lasts = false;  // For a temporary: it changes only when the weights do.

  int64_t bytes() const { return size * bytes_of_one(type); }
};

// A storage seen with a shape. Reshaping makes another view, and copies nothing.
struct View {
  int storage = -1;
  Shape shape;
};

struct Node {
  op::Op op;
  std::vector<View> inputs;
  std::vector<View> outputs;

  Facts facts() const;
};

// A finished graph, as plain data. Nodes come after the nodes whose outputs they read.
struct Graph {
  std::vector<Storage> storages;
  std::vector<Node> nodes;
  std::vector<std::string> inputs;  // The name of each slot.
  std::vector<std::string> outputs;

  View add_temporary(const Shape& shape, DType type = DType::kFloat) {
    storages.push_back({.type = type, .size = size_of(shape)});
    return {static_cast<int>(storages.size()) - 1, shape};
  }
  // Appends a node that has one output, and returns that.
  View append(op::Op op, std::vector<View> node_inputs) {
    Node node{std::move(op), std::move(node_inputs), {}};
    node.outputs = {add_temporary(node.facts().outputs[0])};
    return nodes.emplace_back(std::move(node)).outputs[0];
  }
};

// The slot that has this name among a graph's inputs or outputs, or -1.
int slot_named(const std::vector<std::string>& names, std::string_view name);

class GraphBuilder;

// A handle on a tensor of a graph that is being built. A default-constructed Var means "none".
class Var {
 public:
  Var() = default;
  Var(GraphBuilder& builder, View view) : builder_(&builder), view_(std::move(view)) {}

  explicit operator bool() const { return builder_ != nullptr; }
  GraphBuilder& builder() const { return *builder_; }
  const View& view() const { return view_; }
  const Shape& shape() const { return view_.shape; }
  int rank() const { return static_cast<int>(shape().size()); }
  // A negative axis counts from the end.
  int64_t operator[](int axis) const { return shape().at(axis < 0 ? axis + rank() : axis); }

 private:
  GraphBuilder* builder_ = nullptr;
  View view_;
};

using Vars = std::vector<Var>;

// From a node's output y and its gradient dy, the gradient of each input, or Var() for none.
using GradientRule = std::function<Vars(const Var& dy, const Var& y)>;

// Builds one graph. Its Vars must not outlive it. A wrong shape is our own bug, and aborts.
class GraphBuilder {
 public:
  explicit GraphBuilder(Parameters& parameters) : parameters_(parameters) {}
  GraphBuilder(const GraphBuilder&) = delete;
  GraphBuilder& operator=(const GraphBuilder&) = delete;

  // Inputs and outputs take slots in the order of these calls. Var() leaves its slot unwritten.
  Var input(std::string name, const Shape& shape, DType type = DType::kFloat);
  void output(std::string name, const Var& value);

  Var parameter(const Parameter& declared);
  // Makes `statistic` a running mean of `value`, as for batch norm.
  void track(const Var& statistic, const Var& value);
  // Adds an auxiliary loss, with one number for each row.
  void add_loss(const Var& loss) { extra_losses_.push_back(loss); }
  const Vars& extra_losses() const { return extra_losses_; }
  // The input [rows, 1] that is 0 for a row which only pads the batch.
  void set_mask(const Var& mask) { mask_ = mask; }
  const Var& mask() const { return mask_; }
  Var constant(double value, const Shape& shape = {1});
  int new_random_stream() { return random_streams_++; }

  // Without a rule, no gradient flows through the node.
  Var add(op::Op op, const Vars& inputs, GradientRule rule = nullptr);
  Vars add_with_outputs(op::Op op, const Vars& inputs);
  // Sets the gradient rule of the node that was added last. It applies to the node's first output.
  void set_rule(GradientRule rule) { rules_.back().parts = std::move(rule); }
  // Gives `result`, which must be the node added last, a custom gradient: `rule` sends it straight
  // to `sources`, skipping the nodes between.
  Var with_gradient(const Var& result, const Vars& sources, GradientRule rule);

  // Adds the backward pass of the sum of `loss`. Every parameter's gradient goes to the gradient
  // arena, and those of `inputs` are returned (Var() for one that the loss does not depend on).
  Vars differentiate(const Var& loss, const Vars& inputs);

  // Returns the graph without the nodes that no output or gradient needs.
  Graph finish() const;

 private:
  struct Rule {
    std::vector<View> sources;
    GradientRule parts;
  };

  Var new_tensor(const Shape& shape, Storage storage);
  void move_home(Var value, Home home, int slot);

  Parameters& parameters_;
  Graph graph_;
  std::vector<Rule> rules_;  // One for each node.
  int random_streams_ = 0;
  Vars extra_losses_;
  Var mask_;
};

// A prefix for parameter names, such as "deep/layer1". It also tells layers whether the graph is
// for training, and how many labels it predicts.
class Scope {
 public:
  Scope(GraphBuilder& builder, bool training, int labels = 1)
      : builder_(&builder), training_(training), labels_(labels) {}

  Scope operator/(const std::string& name) const {
    Scope inner = *this;
    inner.prefix_ += name + "/";
    return inner;
  }
  Scope operator/(int index) const { return *this / std::to_string(index); }

  Var param(const std::string& name, const Shape& shape, Init init) const {
    return builder_->parameter({prefix_ + name, shape, init});
  }
  Var statistic(const std::string& name, const Shape& shape, double start) const {
    return builder_->parameter({prefix_ + name, shape, Init::constant(start), true});
  }
  bool training() const { return training_; }
  int labels() const { return labels_; }

 private:
  GraphBuilder* builder_;
  bool training_;
  int labels_;
  std::string prefix_;
};

}  // namespace clickmill
