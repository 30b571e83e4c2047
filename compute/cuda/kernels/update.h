#pragma once

#include "compute/cuda/kernels/grid.h"
#include "compute/updates.h"

namespace clickmill::cuda {

// These change at every step. A recorded kernel's own arguments cannot, so they are in device
// memory.
struct UpdateArguments {
  bool wanted;
  fn::Update step;
};

// A thread for each number of the arenas.
struct UpdateKernel {
  const UpdateArguments* arguments;
  float* weights;
  float* gradients;
  float* means;
  float* squares;
  int trained_size;
  int size;

  CLICKMILL_MATHS int threads() const { return size; }
  CLICKMILL_MATHS void operator()(int at) const {
    // These loads come first, so that they do not wait for those of the arguments.
    const float weight = weights[at];
    const float gradient = gradients[at];
    float mean = means[at];
    float square = squares[at];
    if (!arguments->wanted) return;
    const fn::Update step = arguments->step;
    if (at >= trained_size) {
      weights[at] = step.statistic_step(weight, gradient);
    } else if (step.adam) {
      weights[at] = step.adam_step(weight, gradient, mean, square);
      means[at] = mean;
      squares[at] = square;
    } else {
      weights[at] = step.sgd_step(weight, gradient);
    }
  }
};

// One half of a merge, with a thread for each number of the arenas.
template <class Half>
struct MergeKernel {
  float* weights;
  float* base;
  float* shared;
  int trained_size;
  int size;

  CLICKMILL_MATHS int threads() const { return size; }
  CLICKMILL_MATHS void operator()(int at) const {
    if (at < trained_size) {
      Half::apply(weights[at], base[at], shared[at]);
    } else {
      shared[at] = weights[at];  // A running statistic is sent as it is, and never replaced.
    }
  }
};

}  // namespace clickmill::cuda
