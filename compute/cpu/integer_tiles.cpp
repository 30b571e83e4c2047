// A matrix product on integers within a fused stage, a tile of rows at a time.

#include "base/os/pages.h"
#include "compute/cpu/bind.h"
#include "compute/cpu/integer_operands.h"

namespace clickmill::cpu {
namespace {

void multiply_tile(const Kernels& kernels, const IntegerOperands& sides, const Lines& a,
                   const int32_t* b, const Tile& tile, bool add) {
  const int64_t columns = sides.b.count;
  for (int64_t row = 0; row < a.count; row += IntegerOperands::kMostRows) {
    kernels.integer_product(
        {a.some(row, IntegerOperands::kMostRows), b, sides.block_words, columns,
         static_cast<float*>(tile.outputs[0]) + row * columns, columns, sides.bytes, add},
        reinterpret_cast<int32_t*>(tile.scratch));
  }
}

// The weights are packed once for all tiles.
BoundKernel times_weights(const Machine& machine, const IntegerOperands& sides, int weights) {
  const Kernels& kernels = *machine.kernels;
  const auto packed = std::make_shared<Pages>(sides.packed_bytes());
  BoundKernel bound{[=, &kernels](const Tile& tile, const Feed&) {
    Lines a = sides.a.some(0, tile.rows);
    a.numbers = static_cast<const float*>(tile.inputs[0]);
    multiply_tile(kernels, sides, a, packed->as<int32_t>(), tile, false);
  }};
  bound.prepare = [=, &machine, &kernels,
                   own = sides](const std::vector<char*>& addresses) mutable {
    if (!own.needs_packing(machine.weights_version)) return;
    Lines b = sides.b;
    b.numbers = reinterpret_cast<const float*>(addresses[weights]);
    for (int64_t block = 0; block < b.blocks(); ++block) {
      kernels.pack_panels(b.block(block), sides.packing(),
                          packed->as<int32_t>() + block * sides.block_words);
    }
  };
  return bound;
}

// The gradient of the weights, to which each tile adds its rows' share.
BoundKernel across_rows(const Kernels& kernels, const IntegerOperands& sides) {
  BoundKernel bound{[=, &kernels](const Tile& tile, const Feed&) {
    Lines a = sides.a;
    Lines b = sides.b;
    a.numbers = static_cast<const float*>(tile.inputs[0]);
    b.numbers = static_cast<const float*>(tile.inputs[1]);
    a.length = b.length = tile.rows;
    int32_t* packed = reinterpret_cast<int32_t*>(tile.scratch) + IntegerOperands::kScratchWords;
    for (int64_t block = 0; block < a.blocks(); ++block) {
      kernels.pack_panels(b.block(block), sides.packing(), packed);
      multiply_tile(kernels, sides, a.block(block), packed, tile, true);
    }
  }};
  bound.scratch_floats = sides.block_words;
  return bound;
}

}  // namespace

BoundKernel bind_integer_tiles(const Machine& machine, const Graph& graph, const Node& product) {
  const IntegerOperands sides(machine, graph, product);
  BoundKernel bound = std::get<op::MatMul>(product.op).transpose_a
                          ? across_rows(*machine.kernels, sides)
                          : times_weights(machine, sides, product.inputs[1].storage);
  bound.scratch_floats += IntegerOperands::kScratchWords;
  bound.least_tile_rows = IntegerOperands::kMostRows;
  return bound;
}

}  // namespace clickmill::cpu
