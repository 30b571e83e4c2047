#pragma once

#include "compute/cpu/kernels/simd.h"

namespace clickmill::cpu {
namespace {

template <class V, bool kBroadcast>
CLICKMILL_INLINE inline V operand(const float* values, float first, int64_t i) {
  return kBroadcast ? V(first) : V::load(values + i);
}

template <class F, bool kBroadcastA, bool kBroadcastB>
void map_loops(const MapLoops& loops, const Tile& tile) {
  const auto& [a_strides, b_strides] = loops.strides;
  int64_t rows = tile.rows;
  int64_t length = loops.extents[3];
  const auto runs_on = [&](const int64_t* strides) { return strides[0] == strides[3] * length; };
  if (loops.extents[1] * loops.extents[2] == 1 && runs_on(a_strides) && runs_on(b_strides)) {
    length *= rows;  // Short rows, such as one logit each, still fill the vectors.
    rows = 1;
  }

  float* y = out(tile);
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t u = 0; u < loops.extents[1]; ++u) {
      for (int64_t v = 0; v < loops.extents[2]; ++v, y += length) {
        const auto start = [&](int input) {
          const int64_t* strides = loops.strides[input];
          return in(tile, input) + row * strides[0] + u * strides[1] + v * strides[2];
        };
        const float* a = start(0);
        const float* b = fn::Unary<F> ? a : start(1);
        const float a0 = *a;
        const float b0 = *b;
        for_overlapping_lanes(length, [=]<class V>(V, int64_t i) CLICKMILL_INLINE {
          const V x = operand<V, kBroadcastA>(a, a0, i);
          if constexpr (fn::Unary<F>) {
            F::value(x).store(y + i);
          } else {
            F::value(x, operand<V, kBroadcastB>(b, b0, i)).store(y + i);
          }
        });
      }
    }
  }
}

// Two operands are never both broadcast along a run of more than one element.
template <class F>
void map(const MapLoops& loops, const Tile& tile) {
  if (loops.strides[0][3] == 0) return map_loops<F, true, false>(loops, tile);
  if constexpr (!fn::Unary<F>) {
    if (loops.strides[1][3] == 0) return map_loops<F, false, true>(loops, tile);
  }
  map_loops<F, false, false>(loops, tile);
}

// The compiler vectorises this loop and the next.
inline void narrow(int64_t width, const Tile& tile) {
  const float* __restrict x = in(tile, 0);
  auto* __restrict y = static_cast<uint16_t*>(tile.outputs[0]);
  const int64_t count = tile.rows * width;
  for (int64_t i = 0; i < count; ++i) y[i] = fn::to_bfloat(x[i]);
}

inline void uniform(int64_t width, uint64_t key, const Tile& tile) {
  float* y = out(tile);
  auto index = static_cast<uint32_t>(tile.first_row * width);
  const int64_t count = tile.rows * width;
  for (int64_t i = 0; i < count; ++i, ++index) y[i] = fn::uniform(key, index);
}

inline void update(const fn::Update& settings, int64_t count, float* weights, float* means,
                   float* squares, const float* gradients) {
  for_lanes(count, [=, step = settings]<class V>(V, int64_t i) CLICKMILL_INLINE {
    const V weight = V::load(weights + i);
    const V gradient = V::load(gradients + i);
    if (!step.adam) return step.sgd_step(weight, gradient).store(weights + i);
    V mean = V::load(means + i);
    V square = V::load(squares + i);
    step.adam_step(weight, gradient, mean, square).store(weights + i);
    mean.store(means + i);
    square.store(squares + i);
  });
}

}  // namespace
}  // namespace clickmill::cpu
