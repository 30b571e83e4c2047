// Matrix products that are too small to gain from oneDNN: one dimension is an embedding's length,
// and the operands are already in cache. Nothing is packed, and each result goes straight from its
// register to the caller's next step.
#pragma once

#include "compute/cpu/kernels/simd.h"

namespace clickmill::cpu {
namespace {

// A [m, k] times B [k, n]. A may have any strides; the rows of B are contiguous.
struct Product {
  int64_t m, n, k;
  const float* a;
  int64_t a_row_stride, a_column_stride;
  const float* b;
  int64_t b_row_stride;
};

// Adds a block of the product to `sums`. In each row, the last SIMD vector starts `last` columns
// after the first.
template <class V, int kRows, int kVectors>
CLICKMILL_INLINE inline void product_block(const Product& p, int64_t row, int64_t column,
                                           int64_t last, V (&sums)[kRows * kVectors]) {
  const float* a = p.a + row * p.a_row_stride;
  const float* b = p.b + column;
  for (int64_t step = 0; step < p.k; ++step, a += p.a_column_stride, b += p.b_row_stride) {
#pragma GCC unroll 16
    for (int i = 0; i < kRows * kVectors; ++i) {
      const int64_t at = i % kVectors == kVectors - 1 ? last : i % kVectors * V::kLanes;
      sums[i] = multiply_add(V(a[i / kVectors * p.a_row_stride]), V::load(b + at), sums[i]);
    }
  }
}

template <class V, int kRows, int kVectors, class Finish>
CLICKMILL_INLINE inline void finish_block(const Product& p, int64_t row, int64_t column,
                                          const Finish& finish) {
  V sums[kRows * kVectors];
#pragma GCC unroll 16
  for (V& sum : sums) sum = V(0);
  product_block<V, kRows, kVectors>(p, row, column, (kVectors - 1) * V::kLanes, sums);
#pragma GCC unroll 16
  for (int i = 0; i < kRows * kVectors; ++i) {
    finish(sums[i], row + i / kVectors, column + i % kVectors * V::kLanes);
  }
}

template <int kRows, class Finish>
CLICKMILL_INLINE inline void finish_rows(const Product& p, int64_t row, const Finish& finish) {
  // Eight sums at once hide the latency of a multiply-add.
  constexpr int kVectors = kRows == 1 ? 4 : 2;
  int64_t column = 0;
  for (; column + kVectors * Wide::kLanes <= p.n; column += kVectors * Wide::kLanes) {
    finish_block<Wide, kRows, kVectors>(p, row, column, finish);
  }
  for_lanes(
      p.n,
      [&]<class V>(V, int64_t at)
          CLICKMILL_INLINE { finish_block<V, kRows, 1>(p, row, at, finish); },
      column);
}

// Calls finish(vector, row, column) once for each piece of the result.
template <class Finish>
void small_product(const Product p, const Finish finish) {
  int64_t row = 0;
  for (; row + 4 <= p.m; row += 4) finish_rows<4>(p, row, finish);
  for (; row < p.m; ++row) finish_rows<1>(p, row, finish);
}

struct Destination {
  float* c;
  int64_t stride;
  bool add;
};

template <class V, int kRows, int kVectors>
CLICKMILL_INLINE inline void write_block(const Product& p, int64_t row, int64_t column,
                                         int64_t last, const Destination& to) {
  const auto place = [&](int i) CLICKMILL_INLINE {
    return to.c + (row + i / kVectors) * to.stride + column +
           (i % kVectors == kVectors - 1 ? last : i % kVectors * V::kLanes);
  };
  V sums[kRows * kVectors];
#pragma GCC unroll 16
  for (int i = 0; i < kRows * kVectors; ++i) sums[i] = to.add ? V::load(place(i)) : V(0);
  product_block<V, kRows, kVectors>(p, row, column, last, sums);
#pragma GCC unroll 16
  for (int i = 0; i < kRows * kVectors; ++i) sums[i].store(place(i));
}

// Columns [column, column + width), whose last vector may overlap the one before it.
template <class V, int kVectors>
void write_columns(const Product p, int64_t column, int64_t width, const Destination to) {
  const int64_t last = width - V::kLanes;
  int64_t row = 0;
  // Eight sums at once hide the latency of a multiply-add.
  if constexpr (kVectors == 1) {
    for (; row + 8 <= p.m; row += 8) write_block<V, 8, 1>(p, row, column, last, to);
  }
  for (; row + 4 <= p.m; row += 4) write_block<V, 4, kVectors>(p, row, column, last, to);
  if (p.m - row == 3) write_block<V, 3, kVectors>(p, row, column, last, to);
  if (p.m - row == 2) write_block<V, 2, kVectors>(p, row, column, last, to);
  if (p.m - row == 1) write_block<V, 1, kVectors>(p, row, column, last, to);
}

template <int N = kWidest>
void write_product(const Product& p, const Destination& to) {
  if constexpr (N > 1) {
    if (p.n < N) return write_product<kNarrower<N>>(p, to);
  }
  for (int64_t column = 0, width = 0; column < p.n; column += width) {
    const int64_t left = p.n - column;
    width = left <= 3 * N ? left : left <= 4 * N ? 2 * N : 3 * N;
    if (width == N) write_columns<Simd<N>, 1>(p, column, width, to);
    if (width > N && width <= 2 * N) write_columns<Simd<N>, 2>(p, column, width, to);
    if (width > 2 * N) write_columns<Simd<N>, 3>(p, column, width, to);
  }
}

inline void store_product(const Product& p, float* c, int64_t stride) {
  write_product(p, {c, stride, false});
}

inline void add_product(const Product& p, float* c, int64_t stride) {
  write_product(p, {c, stride, true});
}

// A product with one column is too narrow for SIMD across columns, so this vectorises along k.
inline void row_dots(int64_t m, int64_t k, const Tile& tile) {
  const float* a = in(tile, 0);
  float* y = out(tile);
  for (const float* b = in(tile, 1); b < in(tile, 1) + tile.rows * k; b += k) {
    for (int64_t i = 0; i < m; ++i, a += k) {
      *y++ = sum_over(k, [=]<class V>(V, int64_t at)
                             CLICKMILL_INLINE { return V::load(a + at) * V::load(b + at); });
    }
  }
}

template <bool kTransposeA>
void row_matmul(const FieldSizes& sizes, const Tile& tile) {
  const auto [batch, m, k, n] = sizes;
  if (n == 1 && !kTransposeA) return row_dots(m, k, tile);
  for (int64_t row = 0; row < tile.rows; ++row) {
    store_product({m, n, k, in(tile, 0) + row * m * k, kTransposeA ? 1 : k, kTransposeA ? m : 1,
                   in(tile, 1) + row * k * n, n},
                  out(tile) + row * m * n, n);
  }
}

inline void field_matmul(const FieldSizes& sizes, const Tile& tile) {
  const auto [batch, fields, k, n] = sizes;
  for (int64_t f = 0; f < fields; ++f) {
    store_product({tile.rows, n, k, in(tile, 0) + f * k, fields * k, 1, in(tile, 1) + f * k * n, n},
                  out(tile) + f * n, fields * n);
  }
}

inline void field_outer(const FieldSizes& sizes, const Tile& tile) {
  const auto [batch, fields, k, n] = sizes;
  for (int64_t f = 0; f < fields; ++f) {
    add_product(
        {k, n, tile.rows, in(tile, 0) + f * k, 1, fields * k, in(tile, 1) + f * n, fields * n},
        out(tile) + f * k * n, n);
  }
}

}  // namespace
}  // namespace clickmill::cpu
