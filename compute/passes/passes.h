// Rewrites and plans of a finished graph. None of them changes what the graph computes, beyond
// rounding.
#pragma once

#include <cstdint>
#include <map>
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
// How many node inputs read each storage, indexed by storage id.
std::vector<int> count_readers(const Graph& graph);
// Whether each storage depends on nothing but parameters and constants.
std::vector<bool> made_of_weights(const Graph& graph);

// The multiplications and additions of a graph's matrix products.
int64_t product_flops(const Graph& graph);

// Drops the nodes that no output or parameter gradient depends on.
void remove_dead_nodes(Graph& graph);

// If a product has a dimension below this, converting its operands to a narrower type costs more
// than it saves.
inline constexpr int64_t kThinnestProduct = 32;
bool is_large_product(const Node& node);

// Has only a product's weights say whether it is large, so that a row has the same precision in a
// batch of any length.
void score_rows_alike(Graph& graph);

// For a graph that scores batches whose rows have some fields in common. A product or a sum then
// works out those fields' share once, from the first row. `shared_fields` has a flag for each field
// of each Gather, by the input slot of its index.
void share_context(Graph& graph, const std::map<int, std::vector<bool>>& shared_fields);

// For scoring. Where a product's result is scaled and shifted column by column, as by batch norm,
// the scale goes into the weights, and the shifts become one.
void fold_scales(Graph& graph);

// For scoring. Takes the nodes that read only weights out of the graph and returns them, so that
// they need not run for every batch. Their results that the graph reads are marked as lasting.
std::vector<Node> take_weight_work(Graph& graph);

// Gives large matrix products bfloat operands. Their sums, and everything else, stay in fp32.
void lower_precision(Graph& graph);

// Turns products with small weight matrices into per-field products, which fuse with their
// neighbours. With `integers`, it also marks a large product as tiled if it has several rows for
// each batch row, or if the graph only scores and has a long batch.
void tile_products(Graph& graph, bool integers);

// Where a Bilinear's only reader is a large product, merges the two: the product computes the pairs
// a block at a time, so they are never stored whole.
void multiply_pairs_as_made(Graph& graph);

// Recomputes an outer product for each reader after the first, which costs less than storing it.
void repeat_outer_products(Graph& graph);

// Turns a sum of IndexAdd nodes, as from concat() or the gradient of slices, into one IndexAdd of
// up to `most` inputs.
void join_index_adds(Graph& graph, size_t most);

// Fused nodes, which run together a tile of rows at a time, so that what passes between them stays
// in cache. A node may have several rows for each row of the stage, such as one for each field. A
// node that cannot be split has a stage to itself.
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
