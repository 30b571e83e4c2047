// Lanes do not depend on each other, so a thread takes some lanes through all of their steps, and
// no step waits at a barrier.
#pragma once

#include "compute/cpu/kernels/small_product.h"

namespace clickmill::cpu {
namespace {

// A matrix [k, n] in panels that are contiguous, since each step streams all of it.
class Panels {
 public:
  static constexpr int64_t kWidth = RecurrenceSizes::kPanel;

  Panels(const float* matrix, int64_t k, int64_t n, int64_t row_stride, int64_t column_stride,
         float* memory)
      : memory_(memory), k_(k), n_(n) {
    for (int64_t first = 0; first < n; first += kWidth) {
      for (int64_t row = 0; row < k; ++row) {
        const float* from = matrix + row * row_stride + first * column_stride;
        float* to = memory + first * k + row * kWidth;
        for (int64_t i = 0; i < width_at(first); ++i) to[i] = from[i * column_stride];
      }
    }
  }

  float* end() const { return memory_ + (n_ + kWidth - 1) / kWidth * kWidth * k_; }

  // c [m, n] = a [m, k] times this.
  void multiply(const float* a, int64_t m, int64_t a_stride, float* c) const {
    for (int64_t first = 0; first < n_; first += kWidth) {
      store_product({m, width_at(first), k_, a, a_stride, 1, memory_ + first * k_, kWidth},
                    c + first, n_);
    }
  }

 private:
  int64_t width_at(int64_t first) const { return n_ - first < kWidth ? n_ - first : kWidth; }

  float* memory_;
  int64_t k_;
  int64_t n_;
};

template <class Cell>
void recurrence(const RecurrenceSizes& sizes, const Tile& tile) {
  const int64_t steps = sizes.steps;
  const int64_t units = sizes.units;
  const int64_t width = Cell::kGates * units;
  const Panels weights(in(tile, 1), units, width, width, 1, tile.scratch);
  float* gates = weights.end();
  float* states = out(tile, 0);
  float* starts = out(tile, 1);
  for (int64_t t = 0; t < steps; ++t) {
    for (int64_t at = t; at < tile.rows * steps; at += steps) {
      const bool continues = t > 0 && in(tile, 3)[at] != 0;
      continues ? copy(starts + at * units, states + (at - 1) * units, units)
                : fill(starts + at * units, units, 0);
    }
    weights.multiply(starts + t * units, tile.rows, steps * units, gates);
    for (int64_t lane = 0; lane < tile.rows; ++lane) {
      const int64_t at = lane * steps + t;
      for_lanes(units, [&]<class V>(V, int64_t u) CLICKMILL_INLINE {
        V x[Cell::kGates];
        V h[Cell::kGates];
        V kept[Cell::kKept];
        for (int g = 0; g < Cell::kGates; ++g) {
          x[g] = V::load(in(tile, 0) + at * width + g * units + u);
          h[g] =
              V::load(gates + lane * width + g * units + u) + V::load(in(tile, 2) + g * units + u);
        }
        Cell::forward(x, h, V::load(starts + at * units + u), kept).store(states + at * units + u);
        for (int i = 0; i < Cell::kKept; ++i) {
          kept[i].store(out(tile, 2) + (at * Cell::kKept + i) * units + u);
        }
      });
    }
  }
}

template <class Cell>
void recurrence_gradient(const RecurrenceSizes& sizes, const Tile& tile) {
  const int64_t steps = sizes.steps;
  const int64_t units = sizes.units;
  const int64_t width = Cell::kGates * units;
  const Panels transposed(in(tile, 1), width, units, 1, width, tile.scratch);
  // The next step's gradient of its starting state, in its two parts.
  float* direct = transposed.end();
  float* through_gates = direct + tile.rows * units;
  for (int64_t t = steps - 1; t >= 0; --t) {
    for (int64_t lane = 0; lane < tile.rows; ++lane) {
      const int64_t at = lane * steps + t;
      const bool continued = t + 1 < steps && in(tile, 3)[at + 1] != 0;
      for_lanes(units, [&]<class V>(V, int64_t u) CLICKMILL_INLINE {
        V d_state = V::load(in(tile, 0) + at * units + u);
        if (continued) {
          d_state = d_state + V::load(direct + lane * units + u) +
                    V::load(through_gates + lane * units + u);
        }
        V dx[Cell::kGates];
        V dh[Cell::kGates];
        V kept[Cell::kKept];
        for (int i = 0; i < Cell::kKept; ++i) {
          kept[i] = V::load(in(tile, 4) + (at * Cell::kKept + i) * units + u);
        }
        Cell::backward(d_state, kept, V::load(in(tile, 2) + at * units + u), dx, dh)
            .store(direct + lane * units + u);
        for (int g = 0; g < Cell::kGates; ++g) {
          dx[g].store(out(tile, 0) + at * width + g * units + u);
          dh[g].store(out(tile, 1) + at * width + g * units + u);
        }
      });
    }
    if (t > 0) {
      transposed.multiply(out(tile, 1) + t * width, tile.rows, steps * width, through_gates);
    }
  }
}

}  // namespace
}  // namespace clickmill::cpu
