// The primitive ops that a graph node can hold. Each back end implements all of these, and nothing
// else. B is the number of rows in the batch, F the number of fields, k the embedding size and P
// the number of pairs of fields.
//
// Each op states its Facts for given input shapes. One that does not fails to compile.
#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include <glog/logging.h>

#include "compute/cells.h"
#include "compute/functions.h"
#include "compute/op_facts.h"

namespace clickmill::op {

// One or two inputs, each broadcast to the output's shape.
struct Map {
  fn::Function function;
  Shape least_shape = {};  // The inputs are broadcast to this too.

  Facts facts(const Shapes& in) const {
    Shape out = least_shape;
    for (const Shape& input : in) out = broadcast_shape(out, input);
    Tiling tiling = Tiling::by_rows(out[0]);
    for (size_t i = 0; i < in.size(); ++i) {
      if (in[i].size() != out.size() || in[i][0] != out[0]) tiling.whole_inputs.insert(i);
    }
    return {{out}, tiling, 0};
  }
};

// The output keeps `axis`, with extent 1.
struct Sum {
  int axis;

  Facts facts(const Shapes& in) const {
    Shape out = in[0];
    out[axis] = 1;
    return {{out}, axis == 0 ? Tiling::summed(in[0][0]) : Tiling::by_rows(out[0]), 0};
  }
};

// As Sum, for an axis other than the first.
struct Max {
  int axis;

  Facts facts(const Shapes& in) const {
    CHECK_GT(axis, 0) << "tiles' results would be summed";
    return Sum{axis}.facts(in);
  }
};

// Swaps the last two of three axes.
struct Transpose {
  static Facts facts(const Shapes& in) {
    return {{{in[0][0], in[0][2], in[0][1]}}, Tiling::by_rows(in[0][0]), 0};
  }
};

// [R, n] -> [R, columns.size()], where out[r, i] = in[r, columns[i]].
struct IndexSelect {
  std::vector<int> columns;

  Facts facts(const Shapes& in) const {
    return {{{in[0][0], std::ssize(columns)}}, Tiling::by_rows(in[0][0]), 0};
  }
};

// IndexSelect's adjoint: out[r, columns[i]] += in[r, i], starting from zero. After
// join_index_adds(), `in` is several inputs side by side.
struct IndexAdd {
  std::vector<int> columns;
  int64_t width;  // Of the output.

  Facts facts(const Shapes& in) const {
    return {{{in[0][0], width}}, Tiling::by_rows(in[0][0]), 0};
  }
};

// Float to bfloat.
struct ToBfloat {
  static Facts facts(const Shapes& in) { return {{in[0]}, Tiling::by_rows(in[0][0]), 0}; }
};

// No inputs. Numbers in (0, 1) from hash(seed, step, stream, index).
struct Uniform {
  int stream;
  Shape shape;

  Facts facts(const Shapes& /*in*/) const { return {{shape}, Tiling::by_rows(shape[0]), 0}; }
};

struct MatMul {
  bool transpose_a = false;
  bool transpose_b = false;
  bool tiled = false;  // Set by tile_products().
  // Set by multiply_pairs_as_made(). The inputs are then embeddings e, the right operand b, the
  // bilinear weights w and perhaps a second e. The left operand is not stored: it is the Bilinear
  // of each e with w, side by side.
  bool of_pairs = false;
  bool any_rows = false;  // Set by score_rows_alike().

  Facts facts(const Shapes& in) const {
    const Shape out = {in[0][transpose_a ? 1 : 0], in[1][transpose_b ? 0 : 1]};
    const Tiling by_tiles = transpose_a ? Tiling::summed(in[0][0]) : Tiling::by_rows(out[0], {1});
    return {{out}, tiled ? by_tiles : Tiling::none(), out[0] * size_of(in[1])};
  }
};

// a [B, m, k], or transposed [B, k, m], and b [B, k, n] -> [B, m, n]: a product within each row.
struct RowMatMul {
  bool transpose_a = false;

  Facts facts(const Shapes& in) const {
    const Shape out = {in[0][0], in[0][transpose_a ? 2 : 1], in[1][2]};
    return {{out}, Tiling::by_rows(out[0]), size_of(in[0]) * out[2]};
  }
};

// x [B, F, k], w [F, k, n] -> [B, F, n]: each field times its own matrix.
struct FieldMatMul {
  static Facts facts(const Shapes& in) {
    const Shape out = {in[0][0], in[0][1], in[1][2]};
    return {{out}, Tiling::by_rows(out[0], {1}), size_of(in[0]) * out[2]};
  }
};

// x [B, F, k], dy [B, F, n] -> [F, k, n]: the gradient of FieldMatMul's w.
struct FieldOuter {
  static Facts facts(const Shapes& in) {
    const Shape out = {in[0][1], in[0][2], in[1][2]};
    return {{out}, Tiling::summed(in[0][0]), size_of(in[0]) * out[2]};
  }
};

// e [B, F, k], w [k, P k] -> [B, P, k], where p_ij = (e_i W_ij) * e_j for i < j.
// With a third input s [B, F] the output is [B, 2P, k]: every p_ij, then every s_i s_j p_ij.
struct Bilinear {
  static Facts facts(const Shapes& in) {
    const Shape& e = in[0];
    const int64_t pairs = in[1][1] / e[2] * (in.size() > 2 ? 2 : 1);
    return {{{e[0], pairs, e[2]}}, Tiling::by_rows(e[0], {1}).alone(), e[0] * size_of(in[1])};
  }
};

// dy, w transposed, then Bilinear's inputs -> the gradient of each of those inputs.
struct BilinearGradient {
  static Facts facts(const Shapes& in) {
    const int64_t rows = in[0][0];
    Tiling tiling = Tiling::by_rows(rows, {1, 3}).alone();
    tiling.summed_outputs = {1};
    return {Shapes(in.begin() + 2, in.end()), tiling, 2 * rows * size_of(in[1])};
  }
};

// N sequences of T steps, with H units of G gates each.
// x [N, T, G H], w [H, G H], bias [G H], continues [N, T] -> the states [N, T, H], the state that
// each step started from, and what the cell keeps. Where `continues` is 0 a step starts from zeros.
struct Recurrence {
  fn::Cell cell;

  Facts facts(const Shapes& in) const {
    const int kept_per_unit = std::visit([]<class Cell>(Cell) { return Cell::kKept; }, cell);
    const Shape states = {in[0][0], in[0][1], in[1][0]};
    return {{states, states, {states[0], states[1], kept_per_unit * states[2]}},
            Tiling::by_rows(states[0], {1, 2}).alone(),
            size_of(states, 0, 2) * size_of(in[1])};
  }
};

// d_states, w, the starting states, continues, the values that the cell kept -> the gradient of x,
// and the gradient of the previous state's contribution to the gates.
struct RecurrenceGradient {
  fn::Cell cell;

  Facts facts(const Shapes& in) const {
    const Shape gates = {in[0][0], in[0][1], in[1][1]};
    return {{gates, gates},
            Tiling::by_rows(gates[0], {1}).alone(),
            size_of(gates, 0, 2) * size_of(in[1])};
  }
};

// Embedding lookup: table [keys, k], index, and offsets if any field is a list -> [B, F, k].
// Cells are numbered field by field: field f of row b is cell f B + b. Without offsets, cell c is
// table row index[c]. With offsets, cell c is the mean or the sum of the table rows
// index[offsets[c]] to index[offsets[c + 1] - 1].
struct Gather {
  int64_t rows;
  std::vector<int> summed;  // For each field, 1 for the sum and 0 for the mean.

  Facts facts(const Shapes& in) const {
    return {{{rows, std::ssize(summed), in[0][1]}}, Tiling::by_rows(rows, {0, 1, 2}), 0};
  }
};

// dy [B, F, k], field starts, then Gather's index and offsets -> [keys, k], summed per key.
// Field f owns table rows [starts[f], starts[f + 1]), and if it owns none it looks up those of the
// field before it. So fields that own rows can be summed in parallel.
struct Scatter {
  std::vector<int> summed;  // As in Gather.

  static Facts facts(const Shapes& in) { return {{{kVarying, in[0][2]}}, Tiling::none(), 0}; }
};

// Gather's three inputs -> [items, L k]: the table rows of the items of L parallel lists, side by
// side and not pooled. FieldLists gives the layout, by the first of `fields`. An item that a list
// lacks is zeros.
struct GatherItems {
  int64_t rows;
  std::vector<int> fields;

  Facts facts(const Shapes& in) const {
    return {{{kVarying, std::ssize(fields) * in[0][1]}}, Tiling::none(), 0};
  }
};

// sums [keys, k], dy [items, L k], then Scatter's other three inputs -> the sums plus
// GatherItems' gradient.
struct ScatterItems {
  GatherItems lists;

  static Facts facts(const Shapes& in) { return {{in[0]}, Tiling::none(), 0}; }
};

// items [items, D], offsets, query [B, D], start [B, H], w [2, D, H], v [H + 1] -> [B, D]: the mean
// of each row's items h, weighted by the softmax of v . [relu(start + h w[0] + (query * h) w[1]),
// age]. An item's age is the log of its place from the end. A row with no items gives zeros.
struct Attend {
  int field;  // As in FieldLists.

  // The cost is that of one item in each row.
  static Facts facts(const Shapes& in) {
    return {{in[2]}, Tiling::none(), in[2][0] * size_of(in[4])};
  }
};

// Attend's inputs, dy, and w transposed -> the gradients of the items, query, start, the
// transposed w, and v.
struct AttendGradient {
  int field;

  static Facts facts(const Shapes& in) {
    return {{in[0], in[2], in[3], in[7], in[5]}, Tiling::none(), 2 * in[2][0] * size_of(in[4])};
  }
};

using Op = std::variant<Map, Sum, Max, Transpose, IndexSelect, IndexAdd, ToBfloat, Uniform, MatMul,
                        RowMatMul, FieldMatMul, FieldOuter, Bilinear, BilinearGradient, Recurrence,
                        RecurrenceGradient, Gather, Scatter, GatherItems, ScatterItems, Attend,
                        AttendGradient>;

}  // namespace clickmill::op
