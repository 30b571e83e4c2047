#pragma once

#include <functional>

#include "compute/cpu/step.h"

namespace clickmill::cpu {

// A kernel bound to one graph node's sizes, with what it needs from the step that runs it.
struct BoundKernel {
  std::function<void(const Tile&, const Feed&)> run;
  int64_t scratch_floats_per_row = 0;
  int64_t scratch_floats = 0;   // In addition to the per-row scratch.
  int64_t least_tile_rows = 1;  // For a kernel that streams its weights once for each tile.
  // One tile per thread, for a kernel that streams its weights at every time step.
  bool one_tile_each = false;
  // Optional. It is called before the tiles of each run, with the addresses of all storages.
  std::function<void(const std::vector<char*>&)> prepare = nullptr;
};

// The kernel for a node that can be tiled, with the sizes worked out.
BoundKernel bind_kernel(const Machine& machine, const Graph& graph, const Node& node);
BoundKernel bind_integer_tiles(const Machine& machine, const Graph& graph, const Node& product);

}  // namespace clickmill::cpu
