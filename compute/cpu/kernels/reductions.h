#pragma once

#include "compute/cpu/kernels/simd.h"

namespace clickmill::cpu {
namespace {

// Gives `finish` the sums down the columns of x [count, width].
template <class Finish>
CLICKMILL_INLINE inline void sum_columns(const float* x, int64_t count, int64_t width,
                                         const Finish& finish) {
  for_lanes(width, [&]<class V>(V, int64_t column) CLICKMILL_INLINE {
    V even(0);
    V odd(0);
    int64_t row = 0;
    for (; row + 2 <= count; row += 2) {
      even = even + V::load(x + row * width + column);
      odd = odd + V::load(x + (row + 1) * width + column);
    }
    if (row < count) even = even + V::load(x + row * width + column);
    finish(even + odd, column);
  });
}

inline void sum_within_rows(const Block& block, const Tile& tile) {
  const auto [outer, count, inner] = block;
  const float* x = in(tile, 0);
  float* y = out(tile);
  for (int64_t i = 0; i < tile.rows * outer; ++i, x += count * inner, y += inner) {
    if (inner == 1) {
      *y = sum_of(x, count);
    } else {
      sum_columns(x, count, inner,
                  [y](auto sums, int64_t at) CLICKMILL_INLINE { sums.store(y + at); });
    }
  }
}

inline void max_within_rows(const Block& block, const Tile& tile) {
  const auto [outer, count, inner] = block;
  const float* x = in(tile, 0);
  float* y = out(tile);
  for (int64_t i = 0; i < tile.rows * outer; ++i, x += count * inner, y += inner) {
    for (int64_t column = 0; column < inner; ++column) {
      float most = x[column];
      if (inner == 1 && count >= kWidest) {
        Wide wide = Wide::load(x + count - kWidest);
        for (int64_t at = 0; at + kWidest < count; at += kWidest)
          wide = max(wide, Wide::load(x + at));
        most = wide.largest();
      } else {
        for (int64_t at = 1; at < count; ++at) most = fn::max(most, x[at * inner + column]);
      }
      y[column] = most;
    }
  }
}

inline void sum_across_rows(int64_t width, const Tile& tile) {
  float* y = out(tile);
  sum_columns(in(tile, 0), tile.rows, width,
              [y](auto sums, int64_t at) CLICKMILL_INLINE { sums.add_to(y + at); });
}

}  // namespace
}  // namespace clickmill::cpu
