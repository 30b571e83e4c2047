// Matrix products that are too small for oneDNN to pay: a side of one embedding's length, and
// operands already in cache. Nothing is packed, and each result goes straight from its register to
// the caller's next step.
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

template <class V, int kRows, int kVectors, class Finish>
CLICKMILL_INLINE inline void product_block(const Product& p, int64_t row, int64_t column,
                                           const Finish& finish) {
  V sums[kRows * kVectors];
#pragma GCC unroll 16
  for (V& sum : sums) sum = V(0);
  const float* a = p.a + row * p.a_row_stride;
  const float* b = p.b + column;
  for (int64_t step = 0; step < p.k; ++step, a += p.a_column_stride, b += p.b_row_stride) {
#pragma GCC unroll 16
    for (int i = 0; i < kRows * kVectors; ++i) {
      sums[i] = multiply_add(V(a[i / kVectors * p.a_row_stride]),
                             V::load(b + i % kVectors * V::kLanes), sums[i]);
    }
  }
#pragma GCC unroll 16
  for (int i = 0; i < kRows * kVectors; ++i) {
    finish(sums[i], row + i / kVectors, column + i % kVectors * V::kLanes);
  }
}

template <int kRows, class Finish>
CLICKMILL_INLINE inline void product_rows(const Product& p, int64_t row, const Finish& finish) {
  // Eight sums at once hide the latency of a multiply-add.
  constexpr int kVectors = kRows >= 3 ? 2 : 4;
  int64_t column = 0;
  for (; column + kVectors * Wide::kLanes <= p.n; column += kVectors * Wide::kLanes) {
    product_block<Wide, kRows, kVectors>(p, row, column, finish);
  }
  for_lanes(
      p.n,
      [&]<class V>(V, int64_t at)
          CLICKMILL_INLINE { product_block<V, kRows, 1>(p, row, at, finish); },
      column);
}

// Calls finish(vector, row, column) once for each piece of the result. `kFewRows` spends code on
// the rows that are left over from fours.
template <bool kFewRows = false, class Finish>
void small_product(const Product p, const Finish finish) {
  int64_t row = 0;
  for (; row + 4 <= p.m; row += 4) product_rows<4>(p, row, finish);
  if (kFewRows && p.m - row == 3) return product_rows < kFewRows ? 3 : 1 > (p, row, finish);
  if (kFewRows && p.m - row == 2) return product_rows < kFewRows ? 2 : 1 > (p, row, finish);
  for (; row < p.m; ++row) product_rows<1>(p, row, finish);
}

inline void store_product(const Product& p, float* c, int64_t stride) {
  small_product<true>(p, [=](auto sums, int64_t row, int64_t column)
                             CLICKMILL_INLINE { sums.store(c + row * stride + column); });
}

inline void add_product(const Product& p, float* c, int64_t stride) {
  small_product(p, [=](auto sums, int64_t row, int64_t column)
                       CLICKMILL_INLINE { sums.add_to(c + row * stride + column); });
}

inline void row_matmul(const FieldSizes& sizes, const Tile& tile) {
  const auto [batch, m, k, n] = sizes;
  for (int64_t row = 0; row < tile.rows; ++row) {
    store_product({m, n, k, in(tile, 0) + row * m * k, k, 1, in(tile, 1) + row * k * n, n},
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
