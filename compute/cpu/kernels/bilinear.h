// Kernels for the pairwise bilinear interaction, p_ij = (e_i W_ij) * e_j.
//
// For field i, the matrices W_ij of all later fields are stored side by side, as are those fields'
// embeddings and their pairs in the output. So each field is one product with long, contiguous
// rows, whatever the embedding size.
#pragma once

#include "compute/cpu/kernels/small_product.h"

namespace clickmill::cpu {
namespace {

template <class V>
CLICKMILL_INLINE inline void put(V values, float* to) {
  values.store(to);
}

template <class V>
CLICKMILL_INLINE inline void put(V values, uint16_t* to) {
  float wide[V::kLanes];
  values.store(wide);
  for (int64_t i = 0; i < V::kLanes; ++i) to[i] = fn::to_bfloat(wide[i]);
}

// Repeats each field's scale along its embedding, so that it lines up with e.
inline void repeat_scales(const float* scales, int64_t count, int64_t dim, float* repeated) {
  for (int64_t i = 0; i < count; ++i) fill(repeated + i * dim, dim, scales[i]);
}

template <class Output>
void bilinear(const FieldSizes& sizes, const Tile& tile) {
  const int64_t k = sizes.dim;
  const int64_t width = sizes.fields * k;
  const int64_t path = (sizes.fields - 1) * width / 2;
  const float* e = in(tile, 0);
  const bool scaled = in(tile, 2) != nullptr;
  float* s = tile.scratch;
  if (scaled) repeat_scales(in(tile, 2), tile.rows * sizes.fields, k, s);

  int64_t first = 0;  // The column at which this field's pairs start.
  for (int64_t own = 0; own + k < width; first += width - own - k, own += k) {
    Output* y = static_cast<Output*>(tile.outputs[0]) + first;
    small_product({tile.rows, width - own - k, k, e + own, width, 1, in(tile, 1) + first, path},
                  [=]<class V>(V left, int64_t row, int64_t column) CLICKMILL_INLINE {
                    const int64_t i = row * width + own;
                    const int64_t j = i + k + column;
                    const V p = left * V::load(e + j);
                    if (!scaled) return put(p, y + row * path + column);
                    put(p, y + 2 * row * path + column);
                    put(p * V(s[i]) * V::load(s + j), y + (2 * row + 1) * path + column);
                  });
  }
}

inline void some_pairs(const FieldSizes& sizes, const Window& window, const Tile& tile) {
  const int64_t k = sizes.dim;
  const int64_t width = sizes.fields * k;
  const int64_t path = (sizes.fields - 1) * width / 2;
  const int64_t end = window.first + window.count;
  for (int64_t first = 0, own = 0; first < end;) {
    const int64_t next = first + width - own - k;
    const int64_t from = first > window.first ? first : window.first;
    if (from < next) {
      const float* e = in(tile, first < path ? 0 : 2) + own;
      const float* right = e + k + from - first;
      float* y = out(tile) + from - window.first;
      small_product(
          {tile.rows, (next < end ? next : end) - from, k, e, width, 1, in(tile, 1) + from % path,
           path},
          [=, stride = window.stride]<class V>(V left, int64_t row, int64_t column)
              CLICKMILL_INLINE {
                (left * V::load(right + row * width + column)).store(y + row * stride + column);
              });
    }
    first = next;
    own = first == path ? 0 : own + k;
  }
}

// With left = e_i W_ij, and g the gradient of p_ij through both paths:
//   de_j += g left,  d_left = g e_j,  de_i += d_left W_ij',  dW_ij += e_i' d_left.
// A field's scale multiplies a path that is linear in its embedding, so the scale's gradient is
// accumulated per element and summed over the embedding at the end.
inline void bilinear_gradient(const FieldSizes& sizes, const Tile& tile) {
  const int64_t k = sizes.dim;
  const int64_t width = sizes.fields * k;
  const int64_t path = (sizes.fields - 1) * width / 2;
  const float* e = in(tile, 2);
  const bool scaled = in(tile, 4) != nullptr;
  float* de = out(tile, 0);
  float* d_left = tile.scratch;
  float* s = d_left + tile.rows * width;
  float* ds = s + tile.rows * width;
  float* ds_own = ds + tile.rows * width;
  fill(de, tile.rows * width, 0);
  if (scaled) {
    repeat_scales(in(tile, 4), tile.rows * sizes.fields, k, s);
    fill(ds, tile.rows * width, 0);
  }

  int64_t first = 0;
  for (int64_t own = 0; own + k < width; first += width - own - k, own += k) {
    const int64_t length = width - own - k;
    const float* dy = in(tile, 0) + first;
    small_product({tile.rows, length, k, e + own, width, 1, in(tile, 3) + first, path},
                  [=]<class V>(V left, int64_t row, int64_t column) CLICKMILL_INLINE {
                    const int64_t i = row * width + own;
                    const int64_t j = i + k + column;
                    const V right = V::load(e + j);
                    V g = V::load(dy + (scaled ? 2 : 1) * row * path + column);
                    if (scaled) {
                      const V dq = V::load(dy + (2 * row + 1) * path + column);
                      const V d_scale = dq * left * right;
                      g = g + dq * V(s[i]) * V::load(s + j);
                      (d_scale * V(s[i])).add_to(ds + j);
                      (d_scale * V::load(s + j)).store(ds_own + row * length + column);
                    }
                    (g * left).add_to(de + j);
                    (g * right).store(d_left + row * length + column);
                  });
    add_product({tile.rows, k, length, d_left, length, 1, in(tile, 1) + first * k, k}, de + own,
                width);
    add_product({k, length, tile.rows, e + own, 1, width, d_left, length}, out(tile, 1) + first,
                path);
    for (int64_t row = 0; scaled && row < tile.rows; ++row) {
      ds[row * width + own] += sum_of(ds_own + row * length, length);
    }
  }
  for (int64_t i = 0; scaled && i < tile.rows * sizes.fields; ++i) {
    out(tile, 2)[i] = sum_of(ds + i * k, k);
  }
}

}  // namespace
}  // namespace clickmill::cpu
