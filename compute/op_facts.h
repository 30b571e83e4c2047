// What the graph builder and the passes need to know of any op.
#pragma once

#include <cstdint>
#include <set>
#include <utility>
#include <vector>

#include "compute/shape.h"

namespace clickmill {

using Shapes = std::vector<Shape>;

// How a node's work splits along its leading axis into tiles of rows, each small enough to stay in
// the CPU's cache. An input or output that is not listed here is split into the same tiles.
struct Tiling {
  int64_t rows = 0;                 // 0 if the node cannot be split.
  bool fuses = false;               // Whether a tile may pass straight on to the nodes next to it.
  std::set<size_t> whole_inputs;    // Every tile reads all of these, such as a layer's weights.
  std::set<size_t> summed_outputs;  // These are the sum of every tile's part.

  static Tiling none() { return {}; }
  static Tiling by_rows(int64_t rows, std::set<size_t> whole_inputs = {}) {
    return {rows, true, std::move(whole_inputs), {}};
  }
  static Tiling summed(int64_t rows) { return {rows, true, {}, {0}}; }

  // For an op that streams all of its weights for each tile, and so wants longer tiles than its
  // neighbours do.
  Tiling alone() const { return {rows, false, whole_inputs, summed_outputs}; }

  bool splits_input(size_t input) const { return !whole_inputs.contains(input); }
  bool splits_output(size_t output) const { return !summed_outputs.contains(output); }
};

// It has a constructor so that an op cannot leave one of these out.
struct Facts {
  Facts(Shapes output_shapes, Tiling split, int64_t cost)
      : outputs(std::move(output_shapes)), tiling(std::move(split)), multiplications(cost) {}

  Shapes outputs;
  Tiling tiling;
  int64_t multiplications;  // In matrix products. Element-wise work counts as 0.
};

// NumPy's rule. Shapes that do not fit are our own bug, and abort.
Shape broadcast_shape(Shape a, Shape b);

}  // namespace clickmill
