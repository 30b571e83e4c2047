#include "compute/cuda/fuser.h"

#include <algorithm>

#include <glog/logging.h>

namespace clickmill::cuda {
namespace {

// A tree of this many nodes has at most 8 leaves, so it needs a stack of 4.
constexpr int kMostNodes = 16;

void add_term(Expression& expression, Term::Kind kind, size_t which) {
  expression.terms.push_back({kind, static_cast<uint8_t>(which)});
}

void add_operand(Expression& expression, Term::Kind kind, const Operand& operand) {
  add_term(expression, kind, expression.operands.size());
  expression.operands.push_back(operand);
}

Operand broadcast_operand(float* address, Shape from, const Shape& to) {
  Operand operand{address};
  from.insert(from.begin(), to.size() - from.size(), 1);
  for (size_t end = to.size(); end > 0;) {
    size_t first = end;
    while (first > 0 && from[first - 1] == to[first - 1]) --first;
    if (size_of(to, first, end) > 1) {
      CHECK_LT(operand.run_count, Operand::kMostRuns) << "a broadcast of five or more axes";
      operand.runs[operand.run_count++] = {Divisor(checked_size(size_of(to, end))),
                                           Divisor(checked_size(size_of(to, first, end))),
                                           checked_size(size_of(from, end))};
    }
    end = first > 0 ? first - 1 : 0;
  }
  return operand;
}

bool is_copy(const Node& node) {
  const auto* map = std::get_if<op::Map>(&node.op);
  return map != nullptr && std::holds_alternative<fn::Identity>(map->function);
}

}  // namespace

Expression expression_of(const float* numbers) {
  Expression expression;
  add_operand(expression, Term::kLoad, {const_cast<float*>(numbers)});
  return expression;
}

Expression filling(float* numbers, float value) {
  Expression expression;
  add_operand(expression, Term::kConstant, {.constant = value});
  add_operand(expression, Term::kStore, {numbers});
  return expression;
}

Fuser::Fuser(Schedule& schedule)
    : schedule_(schedule),
      graph_(schedule.graph()),
      deferred_(graph_.storages.size()),
      narrowing_(graph_.storages.size()),
      readers_left_(graph_.storages.size()),
      filled_(graph_.storages.size()) {
  for (const Node& node : graph_.nodes) {
    for (const View& input : node.inputs) ++readers_left_[input.storage];
  }
}

bool Fuser::takes(const Node& node) {
  return std::holds_alternative<op::Map>(node.op) ||
         std::holds_alternative<op::ToBfloat>(node.op) ||
         std::holds_alternative<op::Uniform>(node.op);
}

// An upper bound, which can only fall as other tensors are materialised.
int Fuser::nodes_in(const View& view) const {
  const Node* node = deferred_[view.storage];
  if (node == nullptr) return 1;
  int nodes = 1;
  for (const View& input : node->inputs) nodes += nodes_in(input);
  return nodes;
}

// With the deeper argument computed first (Sethi and Ullman).
int Fuser::stack_for(const View& view) const {
  const Node* node = deferred_[view.storage];
  if (node == nullptr || node->inputs.empty()) return 1;
  const int first = stack_for(node->inputs[0]);
  if (node->inputs.size() == 1) return first;
  const int second = stack_for(node->inputs[1]);
  return first == second ? first + 1 : std::max(first, second);
}

void Fuser::defer(const Node& node) {
  const View& output = node.outputs[0];
  // So all nodes of one expression number their elements alike, whatever was reshaped between them.
  for (const View& input : node.inputs) {
    if (deferred_[input.storage] != nullptr && size_of(input.shape) != size_of(output.shape)) {
      materialise(input);
    }
  }
  deferred_[output.storage] = &node;
  if (std::holds_alternative<op::ToBfloat>(node.op)) narrowing_[node.inputs[0].storage] = &node;
  while (nodes_in(output) > kMostNodes) {
    materialise(
        std::ranges::max(node.inputs, {}, [&](const View& input) { return nodes_in(input); }));
  }
}

// Pushes a tensor, broadcast to `shape`.
void Fuser::push(Expression& expression, const View& view, const Shape& shape) {
  const Storage& storage = graph_.storages[view.storage];
  if (const Node* node = deferred_[view.storage]) {
    // A broadcast of what is in memory is cheaper to make again than to keep.
    const bool free_to_repeat = is_copy(*node) && deferred_[node->inputs[0].storage] == nullptr;
    compute(expression, *node);
    const bool wanted_again = --readers_left_[view.storage] > 0 && !free_to_repeat;
    if (wanted_again || storage.home != Home::kTemporary) store(expression, view);
  } else if (storage.home == Home::kConstant) {
    add_operand(expression, Term::kConstant, {.constant = storage.constant});
  } else if (size_of(view.shape) == size_of(shape)) {
    add_operand(expression, Term::kLoad, {schedule_.at(view)});
  } else {
    add_operand(expression, Term::kLoadBroadcast,
                broadcast_operand(schedule_.at(view), view.shape, shape));
  }
}

void Fuser::compute(Expression& expression, const Node& node) {
  if (const auto* uniform = std::get_if<op::Uniform>(&node.op)) {
    return add_operand(expression, Term::kUniform, {schedule_.random_key(uniform->stream)});
  }
  const std::vector<View>& inputs = node.inputs;
  if (std::holds_alternative<op::ToBfloat>(node.op)) narrowing_[inputs[0].storage] = nullptr;
  const bool binary = inputs.size() == 2;
  const bool swapped = binary && stack_for(inputs[1]) > stack_for(inputs[0]);
  push(expression, inputs[swapped ? 1 : 0], node.outputs[0].shape);
  if (binary) push(expression, inputs[swapped ? 0 : 1], node.outputs[0].shape);
  const auto* map = std::get_if<op::Map>(&node.op);
  if (map == nullptr || is_copy(node)) return;  // Narrowing is done by the store.
  const Term::Kind of_two = swapped ? Term::kBinarySwapped : Term::kBinary;
  add_term(expression, binary ? of_two : Term::kUnary, map->function.index());
}

// A later load within the same expression is by the thread that stored, so it needs no barrier.
void Fuser::store(Expression& expression, const View& view) {
  const bool narrow = graph_.storages[view.storage].type == DType::kBfloat;
  const Schedule::Padding padding = schedule_.padding_of(view);
  Operand operand{schedule_.at(view)};
  operand.runs[0] = {.below = Divisor(padding.columns), .stride = padding.unused};
  add_operand(expression, narrow ? Term::kStoreNarrow : Term::kStore, operand);
  deferred_[view.storage] = nullptr;
  if (const Node* node = std::exchange(narrowing_[view.storage], nullptr)) {
    store(expression, node->outputs[0]);
  }
}

Expression Fuser::read(const View& view) {
  Expression expression;
  push(expression, view, view.shape);
  return expression;
}

void Fuser::materialise(const View& view) {
  const Storage& storage = graph_.storages[view.storage];
  if (const Node* node = deferred_[view.storage]) {
    Expression expression;
    compute(expression, *node);
    store(expression, view);
    schedule_.add({checked_size(storage.size)}, expression);
  } else if (storage.home == Home::kConstant && !filled_[view.storage]) {
    schedule_.add({checked_size(storage.size)}, filling(schedule_.at(view), storage.constant));
    filled_[view.storage] = true;
  }
  schedule_.end_stage();
}

void Fuser::finish() {
  // Last first, so that one job can store those that lead up to it.
  for (auto index = std::ssize(graph_.nodes) - 1; index >= 0; --index) {
    const View& output = graph_.nodes[index].outputs[0];
    if (graph_.storages[output.storage].home != Home::kTemporary) materialise(output);
  }
}

}  // namespace clickmill::cuda
