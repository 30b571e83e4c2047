#pragma once

#include <vector>

#include "compute/cuda/schedule.h"

namespace clickmill::cuda {

// Fuses element-wise nodes by putting each off until something needs its result. It is then
// computed, with all that was put off behind it, inside one job: a reduction's, or one of its
// own. What passes between them goes to memory only if another node reads it too.
class Fuser {
 public:
  explicit Fuser(Schedule& schedule);

  static bool takes(const Node& node);
  void defer(const Node& node);

  // An expression of a tensor's elements, which the caller must evaluate in this stage.
  Expression read(const View& view);
  // Has the tensor in memory, in a stage of its own if that takes a kernel.
  void materialise(const View& view);
  // Settles the outputs and the gradients.
  void finish();

 private:
  int nodes_in(const View& view) const;
  int stack_for(const View& view) const;
  void push(Expression& expression, const View& view, const Shape& shape);
  void compute(Expression& expression, const Node& node);
  void store(Expression& expression, const View& view);

  Schedule& schedule_;
  const Graph& graph_;
  // For each storage:
  std::vector<const Node*> deferred_;
  std::vector<const Node*> narrowing_;  // A ToBfloat that waits for it.
  std::vector<int> readers_left_;
  std::vector<bool> filled_;  // Of a constant.
};

// The elements of an array in memory.
Expression expression_of(const float* numbers);
// Stores a constant in an array.
Expression filling(float* numbers, float value);

}  // namespace clickmill::cuda
