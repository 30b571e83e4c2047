// Rewrites and plans of a finished graph. None of them changes what the graph computes, beyond
// rounding.
#pragma once

#include <cstdint>
#include <vector>

#include "compute/graph.h"

namespace clickmill {

template <class... Ops>
bool is_any(const Node& node) {
  return (std::holds_alternative<Ops>(node.op) || ...);
}

// The rows of the graph's batch, or INT64_MAX if it gathers none.
int64_t batch_of(const Graph& graph);
bool trains(const Graph& graph);
// By storage.
std::vector<int> count_readers(const Graph& graph);

// The multiplications and additions of a graph's matrix products.
int64_t product_flops(const Graph& graph);

// Drops the nodes that no output or parameter gradient depends on.
void remove_dead_nodes(Graph& graph);

// In a thinner product, narrowing the operands costs more than it saves.
inline constexpr int64_t kThinnestProduct = 32;
bool is_large_product(const Node& node);

// Gives large matrix products bfloat operands. Their sums, and everything else, stay in fp32.
void lower_precision(Graph& graph);

// Turns products with small weights into ones that fuse with their neighbours. With `integers`, so
// too large ones that are taken for each field, and those that only score.
void tile_products(Graph& graph, bool integers);

// Where only a large product reads a Bilinear, it makes the pairs itself, a block at a time.
void multiply_pairs_as_made(Graph& graph);

// Makes an outer product again for each reader after its first, which costs less than storing it.
void repeat_outer_products(Graph& graph);

// Turns a sum of Spreads, as from concat() or the gradient of slices, into one of up to `most`
// inputs.
void join_index_adds(Graph& graph, size_t most);

// How a node splits along its leading axis. An input that is not split is read whole by every
// tile; an output that is not split is the sum of every tile's part.
struct Tiling {
  int64_t rows = 0;  // 0 if the node cannot be split.
  std::vector<bool> inputs;
  std::vector<bool> outputs;
};

Tiling tiling_of(const Node& node);

// Nodes that run together, a tile of rows at a time, so that what passes between them stays in
// cache. A node may have several rows for each of the stage's, such as one for each field. A node
// that cannot be split has a stage to itself.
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
