// The primitive ops that a graph node can hold. Each back end implements all of these, and nothing
// else. B is the number of rows in the batch, F the number of fields, k the embedding size and P
// the number of pairs of fields.
#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "compute/cells.h"
#include "compute/functions.h"

namespace clickmill::op {

// One or two inputs, each broadcast to the output's shape.
struct Map {
  fn::Function function;
};

// The output keeps `axis`, with extent 1.
struct Sum {
  int axis;
};

// As Sum, for an axis other than the first.
struct Max {
  int axis;
};

// Swaps the last two of three axes.
struct Transpose {};

// [R, n] -> [R, columns.size()], where out[r, i] = in[r, columns[i]].
struct IndexSelect {
  std::vector<int> columns;
};

// IndexSelect's adjoint: out[r, columns[i]] += in[r, i], starting from zero. After
// join_index_adds(), `in` is several inputs side by side.
struct IndexAdd {
  std::vector<int> columns;
};

// Float to bfloat.
struct Narrow {};

// No inputs. Numbers in (0, 1) from hash(seed, step, stream, index).
struct Uniform {
  int stream;
};

struct MatMul {
  bool transpose_a = false;
  bool transpose_b = false;
  bool tiled = false;  // Set by tile_products().
  // Set by multiply_pairs_as_made(). The inputs are then embeddings e, the right operand b, the
  // bilinear weights w and perhaps a second e. The left operand is not stored: it is the Bilinear
  // of each e with w, side by side.
  bool of_pairs = false;
};

// a [B, m, k], or transposed [B, k, m], and b [B, k, n] -> [B, m, n]: a product within each row.
struct RowMatMul {
  bool transpose_a = false;
};

// x [B, F, k], w [F, k, n] -> [B, F, n]: each field times its own matrix.
struct FieldMatMul {};

// x [B, F, k], dy [B, F, n] -> [F, k, n]: the gradient of FieldMatMul's w.
struct FieldOuter {};

// e [B, F, k], w [k, P k] -> [B, P, k], where p_ij = (e_i W_ij) * e_j for i < j.
// With a third input s [B, F] the output is [B, 2P, k]: every p_ij, then every s_i s_j p_ij.
struct Bilinear {};

// dy, w transposed, then Bilinear's inputs -> the gradient of each of those inputs.
struct BilinearGradient {};

// N sequences of T steps, with H units of G gates each.
// x [N, T, G H], w [H, G H], bias [G H], continues [N, T] -> the states [N, T, H], the state that
// each step started from, and what the cell keeps. Where `continues` is 0 a step starts from zeros.
struct Recurrence {
  fn::Cell cell;
};

// d_states, w, the starting states, continues, the values that the cell kept -> the gradient of x,
// and the gradient of the previous state's contribution to the gates.
struct RecurrenceGradient {
  fn::Cell cell;
};

// Embedding lookup: table [keys, k], index, and offsets if any field is a list -> [B, F, k].
// Cells are numbered field by field: field f of row b is cell f B + b. Without offsets, cell c is
// table row index[c]. With offsets, cell c is the mean of the table rows index[offsets[c]] to
// index[offsets[c + 1] - 1].
struct Gather {};

// dy [B, F, k], field starts, then Gather's index and offsets -> [keys, k], summed per key.
// Field f owns table rows [starts[f], starts[f + 1]), so fields can be summed in parallel.
struct Scatter {};

using Op = std::variant<Map, Sum, Max, Transpose, IndexSelect, IndexAdd, Narrow, Uniform, MatMul,
                        RowMatMul, FieldMatMul, FieldOuter, Bilinear, BilinearGradient, Recurrence,
                        RecurrenceGradient, Gather, Scatter>;

}  // namespace clickmill::op
