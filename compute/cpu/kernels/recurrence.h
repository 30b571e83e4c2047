// Kernels for recurrent layers. Sequences do not depend on each other, so a thread takes some
// sequences through all of their time steps, and no step waits at a barrier.
#pragma once

#include "compute/cpu/kernels/integer_product.h"
#include "compute/cpu/kernels/small_product.h"

namespace clickmill::cpu {
namespace {

// A weight matrix copied into contiguous panels of columns, since each time step streams all of it.
class Panels {
 public:
  static constexpr int64_t kWidth = RecurrenceSizes::kPanel;
  static_assert(kWidth % kPanel == 0);

  Panels(const Lines& columns, const RecurrenceSizes& sizes, float* memory)
      : columns_(columns),
        integers_(sizes.integers),
        bytes_(sizes.bytes),
        memory_(memory),
        padded_((columns.count + kWidth - 1) / kWidth * kWidth) {
    for (int64_t block = 0; integers_ && block < columns.blocks(); ++block) {
      pack_panels(columns.block(block), bytes_ ? Packing::kBytesOfB : Packing::kHalves,
                  words() + block * padded_ * Lines::kWords);
    }
    for (int64_t first = 0; !integers_ && first < columns.count; first += kWidth) {
      const Lines panel = columns.some(first, kWidth);
      for (int64_t k = 0; k < panel.length; ++k) {
        float* to = memory + first * panel.length + k * kWidth;
        for (int64_t i = 0; i < panel.count; ++i)
          to[i] = panel.numbers[k * panel.step + i * panel.stride];
      }
    }
  }

  float* end() const {
    return memory_ + padded_ * (integers_ ? columns_.blocks() * Lines::kWords : columns_.length);
  }

  // c = a [m, k] times this.
  void multiply(const float* a, int64_t m, int64_t a_stride, float* c) const {
    constexpr int64_t kRowsAtOnce = 64;
    const Lines rows{a, m, columns_.length, a_stride, 1};
    for (int64_t first = 0; integers_ && first < m; first += kRowsAtOnce) {
      int32_t scratch[kRowsAtOnce * Lines::kWords];
      integer_product({rows.some(first, kRowsAtOnce), words(), padded_ * Lines::kWords,
                       columns_.count, c + first * columns_.count, columns_.count, bytes_},
                      scratch);
    }
    for (int64_t first = 0; !integers_ && first < columns_.count; first += kWidth) {
      store_product({m, columns_.some(first, kWidth).count, rows.length, a, a_stride, 1,
                     memory_ + first * rows.length, kWidth},
                    c + first, columns_.count);
    }
  }

 private:
  int32_t* words() const { return reinterpret_cast<int32_t*>(memory_); }

  Lines columns_;
  bool integers_;
  bool bytes_;
  float* memory_;
  int64_t padded_;
};

template <class Cell>
void recurrence(const RecurrenceSizes& sizes, const Tile& tile) {
  const int64_t steps = sizes.steps;
  const int64_t units = sizes.units;
  const int64_t width = Cell::kGates * units;
  const Panels weights({in(tile, 1), width, units, 1, width}, sizes, tile.scratch);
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
    for (int64_t sequence = 0; sequence < tile.rows; ++sequence) {
      const int64_t at = sequence * steps + t;
      for_lanes(units, [&]<class V>(V, int64_t u) CLICKMILL_INLINE {
        V x[Cell::kGates];
        V h[Cell::kGates];
        V kept[Cell::kKept];
        for (int g = 0; g < Cell::kGates; ++g) {
          x[g] = V::load(in(tile, 0) + at * width + g * units + u);
          h[g] = V::load(gates + sequence * width + g * units + u) +
                 V::load(in(tile, 2) + g * units + u);
        }
        Cell::forward(x, h, V::load(starts + at * units + u), kept).store(states + at * units + u);
        for (int i = 0; sizes.trains && i < Cell::kKept; ++i) {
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
  const Panels transposed({in(tile, 1), units, width, width, 1}, sizes, tile.scratch);
  // The gradient of the next step's starting state, in its two parts.
  float* direct = transposed.end();
  float* through_gates = direct + tile.rows * units;
  for (int64_t t = steps - 1; t >= 0; --t) {
    for (int64_t sequence = 0; sequence < tile.rows; ++sequence) {
      const int64_t at = sequence * steps + t;
      const bool continued = t + 1 < steps && in(tile, 3)[at + 1] != 0;
      for_lanes(units, [&]<class V>(V, int64_t u) CLICKMILL_INLINE {
        V d_state = V::load(in(tile, 0) + at * units + u);
        if (continued) {
          d_state = d_state + V::load(direct + sequence * units + u) +
                    V::load(through_gates + sequence * units + u);
        }
        V dx[Cell::kGates];
        V dh[Cell::kGates];
        V kept[Cell::kKept];
        for (int i = 0; i < Cell::kKept; ++i) {
          kept[i] = V::load(in(tile, 4) + (at * Cell::kKept + i) * units + u);
        }
        Cell::backward(d_state, kept, V::load(in(tile, 2) + at * units + u), dx, dh)
            .store(direct + sequence * units + u);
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
