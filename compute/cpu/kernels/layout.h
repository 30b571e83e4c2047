#pragma once

#include "compute/cpu/kernels/simd.h"

namespace clickmill::cpu {
namespace {

inline void transpose(const Block& block, const Tile& tile) {
  const int64_t height = block.count;
  const int64_t width = block.inner;
  const float* x = in(tile, 0);
  float* y = out(tile);
  for (int64_t row = 0; row < tile.rows; ++row, x += height * width) {
    for (int64_t column = 0; column < width; ++column) {
      for (int64_t i = 0; i < height; ++i) *y++ = x[i * width + column];
    }
  }
}

inline void take(const ColumnRuns& columns, const Tile& tile) {
  for (int64_t row = 0; row < tile.rows; ++row) {
    const float* x = in(tile, 0) + row * columns.wide;
    float* y = out(tile) + row * columns.taken;
    for (const ColumnRun* run = columns.runs; run < columns.runs + columns.count; ++run) {
      copy(y + run->to, x + run->from, run->length);
    }
  }
}

inline void spread(const ColumnRuns& columns, const Tile& tile) {
  fill(out(tile), tile.rows * columns.wide, 0);
  for (int64_t row = 0; row < tile.rows; ++row) {
    const float* x = in(tile, 0) + row * columns.taken;
    float* y = out(tile) + row * columns.wide;
    for (const ColumnRun* run = columns.runs; run < columns.runs + columns.count; ++run) {
      add_scaled(y + run->from, x + run->to, run->length, 1);
    }
  }
}

}  // namespace
}  // namespace clickmill::cpu
