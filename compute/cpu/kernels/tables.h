#pragma once

#include "compute/cpu/kernels/simd.h"

namespace clickmill::cpu {
namespace {

inline const int32_t* indices(const Tile& tile, int i) {
  return static_cast<const int32_t*>(tile.inputs[i]);
}

// Calls visit(batch row, table row, weight) for each item of one field's lists. The weight is 1
// for a sum, and 1 / the list's length for a mean.
template <class Visit>
CLICKMILL_INLINE inline void for_each_item(const int32_t* index, const int32_t* offsets,
                                           int64_t first_cell, int64_t rows, bool summed,
                                           const Visit& visit) {
  for (int64_t row = 0; row < rows; ++row) {
    const int32_t first = offsets[first_cell + row];
    const int32_t last = offsets[first_cell + row + 1];
    for (int32_t item = first; item < last; ++item) {
      visit(row, index[item], 1 / static_cast<float>(summed ? 1 : last - first));
    }
  }
}

inline void gather(const FieldSizes& sizes, const int* summed, const Tile& tile) {
  const int64_t k = sizes.dim;
  const int64_t width = sizes.fields * k;
  const int64_t rows = tile.rows;
  const float* table = in(tile, 0);
  const int32_t* index = indices(tile, 1);
  const int32_t* offsets = indices(tile, 2);
  if (offsets != nullptr) fill(out(tile), rows * width, 0);
  for (int64_t f = 0; f < sizes.fields; ++f) {
    const int64_t cell = f * sizes.batch + tile.first_row;
    float* y = out(tile) + f * k;
    if (offsets != nullptr) {
      for_each_item(index, offsets, cell, rows, summed[f] != 0,
                    [=](int64_t row, int64_t key, float share) {
                      add_scaled(y + row * width, table + key * k, k, share);
                    });
    } else if (k == 1) {
      for (int64_t row = 0; row < rows; ++row) y[row * width] = table[index[cell + row]];
    } else {
      for (int64_t row = 0; row < rows; ++row) {
        copy(y + row * width, table + index[cell + row] * k, k);
      }
    }
  }
}

inline void scatter(const FieldSizes& sizes, const int* summed, const Tile& tile) {
  const int64_t k = sizes.dim;
  const int64_t width = sizes.fields * k;
  const int64_t rows = sizes.batch;
  const int32_t* starts = indices(tile, 1);
  const int32_t* index = indices(tile, 2);
  const int32_t* offsets = indices(tile, 3);
  float* table = out(tile);
  for (int64_t f = tile.first_row; f < tile.first_row + tile.rows; ++f) {
    fill(table + starts[f] * k, (starts[f + 1] - starts[f]) * k, 0);
    const int64_t cell = f * rows;
    const float* dy = in(tile, 0) + f * k;
    if (offsets != nullptr) {
      for_each_item(index, offsets, cell, rows, summed[f] != 0,
                    [=](int64_t row, int64_t key, float share) {
                      add_scaled(table + key * k, dy + row * width, k, share);
                    });
    } else if (k == 1) {
      for (int64_t row = 0; row < rows; ++row) table[index[cell + row]] += dy[row * width];
    } else {
      for (int64_t row = 0; row < rows; ++row) {
        add_scaled(table + index[cell + row] * k, dy + row * width, k, 1);
      }
    }
  }
}

}  // namespace
}  // namespace clickmill::cpu
