// Kernels that move numbers. Each has a thread for each element of its output.
#pragma once

#include "compute/cuda/kernels/grid.h"

namespace clickmill::cuda {

// [stack, rows, columns] -> [stack, columns, rows]
struct TransposeKernel {
  const float* in;
  float* out;
  int size;
  int rows;
  int columns;

  CLICKMILL_MATHS int threads() const { return size; }
  CLICKMILL_MATHS void operator()(int thread) const {
    const int within = thread % (rows * columns);
    out[thread] = in[thread - within + within % rows * columns + within / rows];
  }
};

// Column c of the output is the sum of the input's columns sources[starts[c]] to
// sources[starts[c + 1] - 1]. That is both IndexSelect and IndexAdd.
struct ColumnsKernel {
  const float* in;
  float* out;
  const int* starts;
  const int* sources;
  int size;
  int in_width;
  int out_width;

  CLICKMILL_MATHS int threads() const { return size; }
  CLICKMILL_MATHS void operator()(int thread) const {
    const float* row = in + thread / out_width * in_width;
    const int column = thread % out_width;
    float total = 0;
    for (int i = starts[column]; i < starts[column + 1]; ++i) total += row[sources[i]];
    out[thread] = total;
  }
};

}  // namespace clickmill::cuda
