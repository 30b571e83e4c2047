// Rewrites and plans of a finished graph. None of them changes what the graph computes, beyond
// rounding.
#pragma once

#include <cstdint>
#include <vector>

#include "compute/graph.h"

namespace clickmill {

// Drops the nodes that no output or parameter gradient depends on.
void remove_dead_nodes(Graph& graph);

// Gives large matrix products bfloat operands. Their sums, and everything else, stay in fp32.
void lower_precision(Graph& graph);

// How a node splits along its leading axis. An input that is not split is read whole by every
// tile; an output that is not split is the sum of every tile's part.
struct Tiling {
  int64_t rows = 0;  // 0 if the node cannot be split.
  std::vector<bool> inputs;
  std::vector<bool> outputs;
};

Tiling tiling_of(const Node& node);

// Nodes that run together, a tile of rows at a time, so that what passes between them stays in
// cache. A node that cannot be split has a stage to itself.
struct Stage {
  int64_t rows = 0;
  std::vector<Node> nodes;
};

std::vector<Stage> fuse(const Graph& graph);

// A buffer that is in use from one step to another, both included.
struct Lifetime {
  int64_t bytes = 0;
  int first = 0;
  int last = -1;
};

struct MemoryPlan {
  std::vector<int64_t> offsets;  // Aligned to cache lines.
  int64_t bytes = 0;
};

// Packs buffers into one block, where those that are never in use together may share bytes.
MemoryPlan plan_memory(const std::vector<Lifetime>& buffers);

}  // namespace clickmill
