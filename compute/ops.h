// The ops that models are written in. Each adds nodes to its operands' graph, and knows its own
// gradient. B is the number of rows in the batch, F the number of fields, and k the embedding size.
#pragma once

#include <vector>

#include "compute/graph.h"

namespace clickmill {

// Element-wise. Operands broadcast as in NumPy.

Var operator+(const Var& a, const Var& b);
Var operator-(const Var& a, const Var& b);
Var operator*(const Var& a, const Var& b);
inline Var operator+(const Var& a, double b) { return a + a.builder().constant(b); }
inline Var operator*(const Var& a, double b) { return a * a.builder().constant(b); }
inline Var operator+(double a, const Var& b) { return b + a; }
inline Var operator*(double a, const Var& b) { return b * a; }
inline Var operator-(double a, const Var& b) { return b.builder().constant(a) - b; }

Var square(const Var& x);
Var relu(const Var& x);
Var sigmoid(const Var& x);
Var exp(const Var& x);
Var reciprocal(const Var& x);
Var inverse_root(const Var& x);
// 1 where a >= b, and otherwise 0. It has no gradient.
Var at_least(const Var& a, const Var& b);
Var add_noise(const Var& x, double deviation);
Var stop_gradient(const Var& x);
// Zeroes each element with chance `rate`, and scales the others to keep the mean.
Var dropout(const Var& x, double rate);
// The loss of each logit, for labels 0 and 1.
Var logloss(const Var& logit, const Var& label);
// log(1 + e^x)
inline Var softplus(const Var& x) { return logloss(x, x.builder().constant(0)); }
Var poisson_loss(const Var& log_mean, const Var& count);

// Shapes. A negative axis counts from the end.

// One extent may be -1, which is inferred from the others.
Var reshape(const Var& x, Shape shape);
// [B, ...] -> [B, n]
Var flatten(const Var& x);
Var broadcast(const Var& x, const Shape& shape);
// Swaps the last two axes.
Var transpose(const Var& x);
// The given columns of the last axis, in that order. They may repeat.
Var index_select(const Var& x, const std::vector<int>& columns);
// The adjoint of index_select(): column i of x is added to column columns[i] of a zero tensor that
// is `width` columns wide.
Var index_add(const Var& x, const std::vector<int>& columns, int64_t width);
// `count` columns of the last axis, from `first`.
Var slice(const Var& x, int64_t first, int64_t count);
// Joins along the last axis.
Var concat(const Vars& parts);

// Reductions. The axis stays, with extent 1.

Var sum(const Var& x, int axis);
Var mean(const Var& x, int axis);
// Along any axis but the first. Ties share the gradient.
Var max(const Var& x, int axis);
// Over the last axis, which keeps its extent.
Var softmax(const Var& x);
// [B, ...] -> [B, 1]
Var sum_each_row(const Var& x);
// Sums over the axes along which a tensor of `shape` was broadcast to x's shape.
Var sum_to(const Var& x, const Shape& shape);

// Products.

// x [..., k] times w [k, n].
Var matmul(const Var& x, const Var& w);
// x [B, F, k] times w [F, k, n]: each field has its own matrix.
Var field_matmul(const Var& x, const Var& w);
// a [B, m, k] times b [B, k, n]: each row has its own pair of matrices.
Var row_matmul(const Var& a, const Var& b);
// a [B, m, k] and b [B, n, k] -> [B, m, n]: the dot product of each vector of a with each of b.
Var inner_products(const Var& a, const Var& b);

constexpr int64_t pair_count(int64_t fields) { return fields * (fields - 1) / 2; }

// p_ij = (e_i W_ij) * e_j for each pair i < j, as [B, P, k]. The W_ij stand side by side in w
// [k, P k]. With `scales` s [B, F], the pairs of s * e follow, s_i s_j p_ij, making [B, 2P, k].
Var pair_bilinear(const Var& e, const Var& w, const Var& scales = {});

// Runs a recurrent cell along N sequences of T steps, and returns the states [N, T, H]. x
// [N, T, G H] is the input's contribution to the cell's G gates; w [H, G H] and bias [G H] give the
// previous state's. The state is reset to zeros where `continues` [N, T] is 0, as it must be at the
// first step.
Var recurrence(fn::Cell cell, const Var& x, const Var& w, const Var& bias, const Var& continues);

// Embedding lookup.

// Which table rows each cell of a batch looks up. A cell is one field of one batch row; op::Gather
// gives the layout.
struct CellIndex {
  int64_t rows;
  Var field_starts;  // [F + 1]
  Var index;
  Var offsets;              // None unless a field is a list.
  std::vector<int> summed;  // For each field, 1 if its lists are summed. The default is the mean.
};

// table [keys, k] -> [B, F, k]. A table may be gathered once.
Var gather(const Var& table, const CellIndex& cells);
// The adjoint of gather(): x [B, F, k] -> [keys, k], summed for each key.
Var scatter(const Var& x, const CellIndex& cells);

// The table rows of the items of some parallel lists, in order.
struct ListItems {
  Var vectors;  // [items, lists k]
  CellIndex cells;
  std::vector<int> fields;
};

// No gradient flows to the table. Ask for that of `vectors`, and give it to scatter_items().
ListItems gather_items(const Var& table, const CellIndex& cells, const std::vector<int>& fields);
// Adds the items' gradient to the table's, which is `sums`.
Var scatter_items(const Var& sums, const Var& gradient, const ListItems& items);
// Pools each row's items by attention; see op::Attend.
Var attend(const ListItems& items, const Var& query, const Var& start, const Var& w, const Var& v);

}  // namespace clickmill
