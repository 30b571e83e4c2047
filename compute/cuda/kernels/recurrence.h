// One time step of a recurrent cell, with a thread for each unit of each sequence. The state's
// product comes between two steps.
#pragma once

#include "compute/cells.h"
#include "compute/cuda/kernels/grid.h"

namespace clickmill::cuda {

struct TimeStep {
  const float* continues;
  int sequences;
  int steps;
  int units;
  int now;

  CLICKMILL_MATHS bool is_last() const { return now + 1 == steps; }
  CLICKMILL_MATHS float next_continues(int thread) const {
    return continues[thread / units * steps + now + 1];
  }
  // Where the thread's unit is, in group `group` of a tensor [N, T, groups H].
  CLICKMILL_MATHS int at(int thread, int groups = 1, int group = 0) const {
    return ((thread / units * steps + now) * groups + group) * units + thread % units;
  }
};

template <class Cell>
struct CellKernel {
  TimeStep step;
  const float* x;
  const float* product;  // [N, G H]: this step's start times w. The first step has none.
  const float* bias;
  float* states;
  float* starts;
  float* kept;

  CLICKMILL_MATHS int threads() const { return step.sequences * step.units; }
  CLICKMILL_MATHS void operator()(int thread) const {
    const bool first = step.now == 0;
    float from_input[Cell::kGates];
    float from_state[Cell::kGates];
    for (int g = 0; g < Cell::kGates; ++g) {
      const int gate = g * step.units + thread % step.units;
      from_input[g] = x[step.at(thread, Cell::kGates, g)];
      from_state[g] = bias[gate];
      if (!first) from_state[g] += product[thread / step.units * Cell::kGates * step.units + gate];
    }
    const int at = step.at(thread);
    float keep[Cell::kKept];
    const float state = Cell::forward(from_input, from_state, first ? 0.0F : starts[at], keep);
    if (!step.is_last()) starts[at + step.units] = state * step.next_continues(thread);
    if (first) starts[at] = 0;
    states[at] = state;
    for (int i = 0; i < Cell::kKept; ++i) kept[step.at(thread, Cell::kKept, i)] = keep[i];
  }
};

template <class Cell>
struct CellGradientKernel {
  TimeStep step;
  const float* d_states;
  const float* starts;
  const float* kept;
  float* d_start;  // [N, H]: it reads the next step's, and leaves the direct part of this one's.
  float* dx;
  float* dh;

  CLICKMILL_MATHS int threads() const { return step.sequences * step.units; }
  CLICKMILL_MATHS void operator()(int thread) const {
    float d_state = d_states[step.at(thread)];
    if (!step.is_last()) d_state += d_start[thread] * step.next_continues(thread);
    float keep[Cell::kKept];
    for (int i = 0; i < Cell::kKept; ++i) keep[i] = kept[step.at(thread, Cell::kKept, i)];
    float to_input[Cell::kGates];
    float to_state[Cell::kGates];
    d_start[thread] = Cell::backward(d_state, keep, starts[step.at(thread)], to_input, to_state);
    for (int g = 0; g < Cell::kGates; ++g) {
      dx[step.at(thread, Cell::kGates, g)] = to_input[g];
      dh[step.at(thread, Cell::kGates, g)] = to_state[g];
    }
  }
};

}  // namespace clickmill::cuda
