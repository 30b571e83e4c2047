// op::Bilinear and its gradient. A "column" is one of the P k columns of w, and left = e_i W_ij.
// A thread keeps several sums in registers, so that each number it loads is used for all of them.
#pragma once

#include "compute/cuda/kernels/grid.h"

namespace clickmill::cuda {

struct Pairs {
  const float* e;
  const float* w;
  const float* scales;  // May be null.
  const int* members;   // i and j of each pair.
  int rows;
  int fields;
  int dim;

  CLICKMILL_MATHS int count() const { return fields * (fields - 1) / 2; }
  CLICKMILL_MATHS int columns() const { return count() * dim; }
  CLICKMILL_MATHS int out_width() const { return scales != nullptr ? 2 * columns() : columns(); }
  CLICKMILL_MATHS int pair_of(int i, int j) const { return i * (2 * fields - i - 3) / 2 + j - 1; }
  CLICKMILL_MATHS int vector_at(int row, int field) const { return (row * fields + field) * dim; }
  CLICKMILL_MATHS float scale_of(int row, int i, int j) const {
    return scales[row * fields + i] * scales[row * fields + j];
  }
  // A tile that runs past the batch reads the last row again, and writes nothing for it.
  CLICKMILL_MATHS int clamped(int row) const { return least(row, rows - 1); }

  template <int kRows>
  CLICKMILL_MATHS void add_left(int first_row, int i, int column, float (&left)[kRows]) const {
    CLICKMILL_UNROLL(4)
    for (int m = 0; m < dim; ++m) {
      const float weight = w[m * columns() + column];
      CLICKMILL_UNROLL(kRows)
      for (int r = 0; r < kRows; ++r) {
        left[r] += e[vector_at(clamped(first_row + r), i) + m] * weight;
      }
    }
  }
};

// A thread for each column of each tile of rows.
struct BilinearKernel {
  static constexpr int kRows = 8;

  Pairs pairs;
  void* out;
  bool narrow;
  int padding;  // After each row.

  CLICKMILL_MATHS int threads() const { return groups_of(kRows, pairs.rows) * pairs.columns(); }
  CLICKMILL_MATHS void operator()(int thread) const {
    const int first_row = thread / pairs.columns() * kRows;
    const int column = thread % pairs.columns();
    const int i = pairs.members[column / pairs.dim * 2];
    const int j = pairs.members[column / pairs.dim * 2 + 1];
    float plain[kRows] = {};
    float scaled[kRows] = {};
    pairs.add_left(first_row, i, column, plain);
    // Every load comes before any store, which the compiler could not move one past.
    CLICKMILL_UNROLL(kRows)
    for (int r = 0; r < kRows; ++r) {
      const int row = pairs.clamped(first_row + r);
      plain[r] *= pairs.e[pairs.vector_at(row, j) + column % pairs.dim];
      if (pairs.scales != nullptr) scaled[r] = pairs.scale_of(row, i, j) * plain[r];
    }
    CLICKMILL_UNROLL(kRows)
    for (int r = 0; r < kRows; ++r) {
      if (first_row + r >= pairs.rows) continue;
      const int at = (first_row + r) * (pairs.out_width() + padding) + column;
      write(at, plain[r]);
      if (pairs.scales != nullptr) write(at + pairs.columns(), scaled[r]);
    }
  }

  CLICKMILL_MATHS void write(int at, float value) const {
    if (narrow) {
      static_cast<uint16_t*>(out)[at] = fn::to_bfloat(value);
    } else {
      static_cast<float*>(out)[at] = value;
    }
  }
};

// A thread for each number of e_j of each tile of rows. It goes through the pairs (i, j), and
// starts the gradient of e with what e_j gets from them.
struct BilinearRightKernel {
  static constexpr int kRows = 4;

  Pairs pairs;
  const float* dy;
  float* de;
  float* d_left;       // [B, P k]
  float* scale_terms;  // [B, P k], whose sum over k is the gradient of s_i s_j.

  CLICKMILL_MATHS int threads() const {
    return groups_of(kRows, pairs.rows) * pairs.fields * pairs.dim;
  }
  CLICKMILL_MATHS void operator()(int thread) const {
    const int m = thread % pairs.dim;
    const int j = thread / pairs.dim % pairs.fields;
    const int first_row = thread / pairs.dim / pairs.fields * kRows;
    float right[kRows];
    float total[kRows] = {};
    CLICKMILL_UNROLL(kRows)
    for (int r = 0; r < kRows; ++r) {
      right[r] = pairs.e[pairs.vector_at(pairs.clamped(first_row + r), j) + m];
    }
    for (int i = 0; i < j; ++i) {
      const int column = pairs.pair_of(i, j) * pairs.dim + m;
      float dp[kRows];
      float dq[kRows] = {};
      CLICKMILL_UNROLL(kRows)
      for (int r = 0; r < kRows; ++r) {
        const int row = pairs.clamped(first_row + r);
        dp[r] = dy[row * pairs.out_width() + column];
        if (pairs.scales == nullptr) continue;
        dq[r] = dy[row * pairs.out_width() + pairs.columns() + column];
        dp[r] += pairs.scale_of(row, i, j) * dq[r];
      }
      float left[kRows] = {};
      pairs.add_left(first_row, i, column, left);
      CLICKMILL_UNROLL(kRows)
      for (int r = 0; r < kRows; ++r) {
        if (first_row + r >= pairs.rows) continue;
        const int at = (first_row + r) * pairs.columns() + column;
        total[r] += dp[r] * left[r];
        d_left[at] = dp[r] * right[r];
        if (pairs.scales != nullptr) scale_terms[at] = dq[r] * left[r] * right[r];
      }
    }
    CLICKMILL_UNROLL(kRows)
    for (int r = 0; r < kRows; ++r) {
      if (first_row + r < pairs.rows) de[pairs.vector_at(first_row + r, j) + m] = total[r];
    }
  }
};

// As that, for e_i: it adds d_left times the transposed W_ij of the pairs (i, j).
struct BilinearLeftKernel {
  static constexpr int kRows = 4;

  Pairs pairs;
  const float* w_transposed;
  const float* d_left;
  float* de;

  CLICKMILL_MATHS int threads() const {
    return groups_of(kRows, pairs.rows) * pairs.fields * pairs.dim;
  }
  CLICKMILL_MATHS void operator()(int thread) const {
    const int m = thread % pairs.dim;
    const int i = thread / pairs.dim % pairs.fields;
    const int first_row = thread / pairs.dim / pairs.fields * kRows;
    const int end = pairs.pair_of(i, pairs.fields) * pairs.dim;
    float total[kRows] = {};
    CLICKMILL_UNROLL(8)
    for (int column = pairs.pair_of(i, i + 1) * pairs.dim; column < end; ++column) {
      const float weight = w_transposed[column * pairs.dim + m];
      CLICKMILL_UNROLL(kRows)
      for (int r = 0; r < kRows; ++r) {
        total[r] += d_left[pairs.clamped(first_row + r) * pairs.columns() + column] * weight;
      }
    }
    CLICKMILL_UNROLL(kRows)
    for (int r = 0; r < kRows; ++r) {
      if (first_row + r < pairs.rows) de[pairs.vector_at(first_row + r, i) + m] += total[r];
    }
  }
};

// The gradient of w from each part of the batch, as [parts, k, P k]. A thread takes a few numbers
// of one column.
struct BilinearWeightsKernel {
  static constexpr int kNumbers = 10;  // The papers' embeddings have 10 and 20.

  Pairs pairs;
  const float* d_left;
  float* out;
  int parts;

  CLICKMILL_MATHS int tiles() const { return groups_of(kNumbers, pairs.dim); }
  CLICKMILL_MATHS int threads() const { return parts * tiles() * pairs.columns(); }
  CLICKMILL_MATHS void operator()(int thread) const {
    const int column = thread % pairs.columns();
    const int first = thread / pairs.columns() % tiles() * kNumbers;
    const int part = thread / pairs.columns() / tiles();
    const int i = pairs.members[column / pairs.dim * 2];
    float total[kNumbers] = {};
    CLICKMILL_UNROLL(4)
    for (int row = part; row < pairs.rows; row += parts) {
      const float gradient = d_left[row * pairs.columns() + column];
      CLICKMILL_UNROLL(kNumbers)
      for (int m = 0; m < kNumbers; ++m) {
        total[m] += pairs.e[pairs.vector_at(row, i) + least(first + m, pairs.dim - 1)] * gradient;
      }
    }
    CLICKMILL_UNROLL(kNumbers)
    for (int m = 0; m < kNumbers; ++m) {
      if (first + m >= pairs.dim) continue;
      out[(part * pairs.dim + first + m) * pairs.columns() + column] = total[m];
    }
  }
};

// From the gradient of each s_i s_j, [B, P], that of s. A thread for each of its elements.
struct BilinearScalesKernel {
  Pairs pairs;
  const float* d_products;
  float* out;

  CLICKMILL_MATHS int threads() const { return pairs.rows * pairs.fields; }
  CLICKMILL_MATHS void operator()(int thread) const {
    const int row = thread / pairs.fields;
    const int field = thread % pairs.fields;
    float total = 0;
    for (int other = 0; other < pairs.fields; ++other) {
      if (other == field) continue;
      const int pair = other < field ? pairs.pair_of(other, field) : pairs.pair_of(field, other);
      total += d_products[row * pairs.count() + pair] * pairs.scales[row * pairs.fields + other];
    }
    out[thread] = total;
  }
};

}  // namespace clickmill::cuda
