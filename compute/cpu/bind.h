#pragma once

#include <functional>

#include "compute/cpu/step.h"

namespace clickmill::cpu {

struct BoundKernel {
  std::function<void(const Tile&, const Feed&)> run;
  int64_t scratch_floats_per_row = 0;
  int64_t scratch_floats = 0;   // Beyond those.
  int64_t least_tile_rows = 1;  // For a kernel that streams its weights once for each tile.
  bool one_tile_each = false;   // For one that streams them at every step: a tile for each thread.
};

// The kernel for a node that can be tiled, with the sizes worked out.
BoundKernel bind_kernel(const Machine& machine, const Graph& graph, const Node& node);

}  // namespace clickmill::cpu
