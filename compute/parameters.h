#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "compute/shape.h"

namespace clickmill {

// A parameter starts as random numbers of this mean and standard deviation.
struct Init {
  double mean = 0;
  double deviation = 0;

  static Init constant(double value) { return {value, 0}; }
  // Keeps the variance of a sum over `inputs` terms; he() also makes up for a ReLU.
  static Init lecun(int64_t inputs);
  static Init he(int64_t inputs, double gain = 1);
};

struct Parameter {
  std::string name;  // Its key in a checkpoint.
  Shape shape;
  Init init;
  // A statistic, such as batch norm's mean, is not trained. It is a running mean of the value that
  // the graph writes in place of its gradient.
  bool statistic = false;
  int64_t offset = 0;  // In floats, the same in every arena.

  // The initial values. They depend only on the seed and the name, so all workers agree on them.
  std::vector<float> start(uint64_t seed) const;
};

// The layout of a tower's dense parameters in the arenas: flat float arrays, one each for the
// weights, the gradients and Adam's two moments. All graphs of one tower share this layout.
class Parameters {
 public:
  static constexpr int64_t kLineFloats = 16;  // Each parameter has whole cache lines.

  // The index of the parameter of that name, which is added if it is new.
  int declare(const Parameter& parameter);

  const std::vector<Parameter>& all() const { return all_; }
  int64_t arena_size() const { return arena_size_; }
  // Trained parameters come first in an arena, and statistics lie beyond this size.
  int64_t trained_size() const { return trained_size_; }

 private:
  std::vector<Parameter> all_;
  int64_t arena_size_ = 0;
  int64_t trained_size_ = 0;
};

}  // namespace clickmill
