#pragma once

#include "compute/cpu/kernels/simd.h"

namespace clickmill::cpu {
namespace {

CLICKMILL_INLINE inline void transpose_fours(const float* x, int64_t x_stride, float* y,
                                             int64_t y_stride) {
  constexpr auto kFloats = Simd<4>::kTag;
  constexpr hn::FixedTag<uint64_t, 2> kPairs;
  for (int half = 0; half < 2; ++half) {
    const auto pairs = [&](int row) CLICKMILL_INLINE {
      const auto a = Simd<4>::load(x + row * x_stride).raw;
      const auto b = Simd<4>::load(x + (row + 1) * x_stride).raw;
      return hn::BitCast(
          kPairs, half == 0 ? hn::InterleaveLower(a, b) : hn::InterleaveUpper(kFloats, a, b));
    };
    const auto top = pairs(0);
    const auto bottom = pairs(2);
    hn::StoreU(hn::BitCast(kFloats, hn::InterleaveLower(top, bottom)), kFloats,
               y + 2 * half * y_stride);
    hn::StoreU(hn::BitCast(kFloats, hn::InterleaveUpper(kPairs, top, bottom)), kFloats,
               y + (2 * half + 1) * y_stride);
  }
}

// Transposes x [height, width] into y [width, height] in 4 x 4 blocks. The last block along each
// axis may overlap the block before it.
inline void transpose_block(const float* __restrict x, int64_t height, int64_t width,
                            int64_t x_stride, float* __restrict y, int64_t y_stride) {
  if (height < 4 || width < 4) {
    for (int64_t i = 0; i < height; ++i) {
      for (int64_t j = 0; j < width; ++j) y[j * y_stride + i] = x[i * x_stride + j];
    }
    return;
  }
  for (int64_t next_i = 0; next_i < height; next_i += 4) {
    const int64_t i = next_i + 4 <= height ? next_i : height - 4;
    for (int64_t next_j = 0; next_j < width; next_j += 4) {
      const int64_t j = next_j + 4 <= width ? next_j : width - 4;
      transpose_fours(x + i * x_stride + j, x_stride, y + j * y_stride + i, y_stride);
    }
  }
}

inline void transpose(const Block& block, const Tile& tile) {
  const int64_t size = block.count * block.inner;
  for (int64_t row = 0; row < tile.rows; ++row) {
    transpose_block(in(tile, 0) + row * size, block.count, block.inner, block.inner,
                    out(tile) + row * size, block.count);
  }
}

inline void index_select(const ColumnRuns& columns, const Tile& tile) {
  for (int64_t row = 0; row < tile.rows; ++row) {
    const float* x = in(tile, 0) + row * columns.wide;
    for (const ColumnRun* run = columns.runs; run < columns.runs + columns.count; ++run) {
      copy(out(tile) + row * run->narrow_width + run->to, x + run->from, run->length);
    }
  }
}

inline void index_add(const ColumnRuns& columns, const Tile& tile) {
  if (!columns.each_once) fill(out(tile), tile.rows * columns.wide, 0);
  for (int64_t row = 0; row < tile.rows; ++row) {
    float* y = out(tile) + row * columns.wide;
    for (const ColumnRun* run = columns.runs; run < columns.runs + columns.count; ++run) {
      const float* x = in(tile, run->operand) + row * run->narrow_width + run->to;
      columns.each_once ? copy(y + run->from, x, run->length)
                        : add_scaled(y + run->from, x, run->length, 1);
    }
  }
}

}  // namespace
}  // namespace clickmill::cpu
