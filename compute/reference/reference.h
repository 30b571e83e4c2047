// The reference back end: Eigen, in fp64, a node at a time. It is the oracle that gradients, passes
// and the fast back ends are tested against, so it is written to be plainly right.
#pragma once

#include <vector>

#include <Eigen/Core>

#include "compute/backend.h"
#include "compute/graph.h"

namespace clickmill::reference {

// A tensor's elements in row-major order. Indices are whole doubles.
using Array = Eigen::ArrayXd;

struct Arguments {
  std::vector<Array> inputs;      // By slot.
  std::vector<Array> parameters;  // In the order of Parameters::all().
  uint64_t seed = 0;
  int64_t step = 0;
};

struct Results {
  std::vector<Array> outputs;
  std::vector<Array> gradients;  // One for each parameter; zeros where the graph gives none.
};

Results evaluate(const Graph& graph, const Arguments& arguments);

}  // namespace clickmill::reference
