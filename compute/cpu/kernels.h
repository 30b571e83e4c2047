// The CPU's vector kernels. They are compiled once for each instruction set, and reached through a
// table that is chosen at run time. Only plain data crosses this boundary.
#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "compute/cells.h"
#include "compute/lists.h"
#include "compute/updates.h"

namespace clickmill::cpu {

// A tile is a range of consecutive rows of a node's operands. An operand that is split by rows (see
// Tiling) points at the tile's first row. A kernel overwrites an output that is split, and adds to
// an output that is not.
struct Tile {
  static constexpr int kMostOperands = 6;

  const void* inputs[kMostOperands];  // Null where an optional input is absent.
  void* outputs[kMostOperands];
  int64_t first_row;
  int64_t rows;
  float* scratch;
};

// The loops of an element-wise op: axis 0 is the row, and three nested loops cover each row.
// Strides are in floats, and 0 where an operand is broadcast.
struct MapLoops {
  static constexpr int kAxes = 4;

  int64_t extents[kAxes];
  int64_t strides[2][kAxes];
};

// A row of the input is [outer, count, inner].
struct Block {
  int64_t outer;
  int64_t count;
  int64_t inner;
};

// A run of adjacent columns in an index select or index add. Columns [from, from + length) of the
// wide tensor (the select's input, or the add's output) match columns [to, to + length) of operand
// number `operand` on the other side, which has `narrow_width` columns.
struct ColumnRun {
  int from;
  int to;
  int length;
  int operand;
  int64_t narrow_width;
};

struct ColumnRuns {
  const ColumnRun* runs;
  int64_t count;
  int64_t wide;
  bool each_once;  // The runs cover each column of the wide tensor exactly once.
};

struct FieldSizes {
  int64_t batch;
  int64_t fields;
  int64_t dim;
  int64_t out_dim = 0;  // The output width of a per-field product.
};

// A range of columns of a wide row, and the row stride of the buffer that they are written to.
struct Window {
  int64_t first;
  int64_t count;
  int64_t stride;
};

// One operand of an integer matrix product, seen as lines: the rows of A or the columns of B.
// Either `stride` or `step` is 1.
struct Lines {
  static constexpr int64_t kBlock = 256;  // Numbers of a line that share a scale.
  static constexpr int64_t kWords = 130;  // 32-bit words in one packed block of one line.

  const float* numbers;
  int64_t count;
  int64_t length;
  int64_t stride;  // From one line to the next.
  int64_t step;    // Along a line.

  CLICKMILL_MATHS int64_t blocks() const { return (length + kBlock - 1) / kBlock; }
  CLICKMILL_MATHS Lines block(int64_t index) const { return along(index * kBlock, kBlock); }
  CLICKMILL_MATHS Lines along(int64_t first, int64_t most) const {
    return {numbers + first * step, count, length - first < most ? length - first : most, stride,
            step};
  }
  CLICKMILL_MATHS Lines some(int64_t first, int64_t most) const {
    return {numbers + first * stride, count - first < most ? count - first : most, length, stride,
            step};
  }
};

// How an operand is quantised: to int16 ("halves" of a 32-bit word) or to bytes. A CPU with no byte
// dot-product instruction uses int16 for all three.
enum class Packing { kHalves, kBytesOfA, kBytesOfB };

// c = a b, where b is packed already: block by block, in panels of columns.
struct IntegerProduct {
  Lines a;
  const int32_t* b;
  int64_t b_block_words;
  int64_t columns;
  float* c;
  int64_t c_stride;
  bool bytes;
  bool add = false;  // Add to c instead of overwriting it.
};

struct RecurrenceSizes {
  // The weights are laid out again in scratch, in panels of at most this many columns.
  static constexpr int64_t kPanel = 32;

  int64_t steps;
  int64_t units;
  bool integers;  // Whether the matrix products run on integers.
  bool bytes;
  bool trains;  // If not, nothing is kept for a backward pass.
};

// The operands of op::Attend, and for op::AttendGradient the rest too.
struct Attention {
  FieldLists lists;
  int64_t dim;
  int64_t units;
  const float* items;
  const float* query;
  const float* start;
  const float* w;
  const float* v;
  const float* ages;  // Of the items of a long list. It points just past the last.
  float* pooled = nullptr;

  const float* dy = nullptr;
  const float* transposed_w = nullptr;
  float* d_items = nullptr;
  float* d_query = nullptr;
  float* d_start = nullptr;

  // The floats of scratch that lists of up to `longest` items need.
  CLICKMILL_MATHS int64_t scratch_floats(int64_t longest) const {
    return dim * units + longest * (units + 2);
  }
};

struct Kernels {
  using MapKernel = void(const MapLoops&, const Tile&);
  using FieldKernel = void(const FieldSizes&, const Tile&);
  using RecurrenceKernel = void(const RecurrenceSizes&, const Tile&);

  const char* name;

  int64_t panel;  // How many lines are interleaved in one packed panel.
  void (*pack_panels)(const Lines& one_block, Packing packing, int32_t* words);
  // The scratch holds one block of A, in whole panels.
  void (*integer_product)(const IntegerProduct&, int32_t* scratch);
  MapKernel* map[std::variant_size_v<fn::Function>];
  void (*sum_within_rows)(const Block&, const Tile&);
  void (*max_within_rows)(const Block&, const Tile&);
  void (*sum_across_rows)(int64_t width, const Tile&);
  void (*transpose)(const Block&, const Tile&);
  void (*index_select)(const ColumnRuns&, const Tile&);
  void (*index_add)(const ColumnRuns&, const Tile&);
  void (*narrow)(int64_t width, const Tile&);
  void (*uniform)(int64_t width, uint64_t key, const Tile&);
  FieldKernel* row_matmul[2];  // [fields, dim], or its transpose, times [dim, out_dim].
  FieldKernel* field_matmul;
  FieldKernel* field_outer;
  FieldKernel* bilinear;  // The three bilinears need 4 F k floats of scratch for each row.
  FieldKernel* bilinear_to_bfloat;
  FieldKernel* bilinear_gradient;
  // Computes a window of columns of the bilinear pairs of input 0 followed by the pairs of input 2.
  // Input 1 is the weights.
  void (*some_pairs)(const FieldSizes&, const Window&, const Tile&);
  // The scratch of these kernels holds the weight panels, and then the gates of each row.
  RecurrenceKernel* recurrence[std::variant_size_v<fn::Cell>];
  RecurrenceKernel* recurrence_gradient[std::variant_size_v<fn::Cell>];
  using LookupKernel = void(const FieldSizes&, const int* summed, const Tile&);
  LookupKernel* gather;
  LookupKernel* scatter;  // Its "rows" are fields, and no operand is split.
  // Each takes one batch row. The second adds to `sums`: the gradients of the transposed w, then of
  // v.
  void (*attend)(const Attention&, int row, float* scratch);
  void (*attend_gradient)(const Attention&, int row, float* scratch, float* sums);

  void (*update)(const fn::Update&, int64_t count, float* weights, float* means, float* squares,
                 const float* gradients);
};

// The kernel tables that this CPU can run, fastest first.
std::vector<const Kernels*> supported_kernels();

// Whether these kernels' int16 products beat this CPU's best float products.
bool integer_pays(const Kernels& kernels);

}  // namespace clickmill::cpu
