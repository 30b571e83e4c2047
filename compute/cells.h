// Recurrent cells, one unit at a time, written once for any number type; see functions.h.
//
// `x` holds the unit's gate pre-activations from the input (x W + b), and `h` those from the
// previous state. forward() returns the new state and saves in `kept` what backward() needs.
// backward() turns the gradient of the new state into the gradients of `x` and `h`, and returns the
// part that bypasses the gates and goes straight to the previous state.
#pragma once

#include "compute/functions.h"

namespace clickmill::fn {

struct RnnCell {
  static constexpr int kGates = 1;
  static constexpr int kKept = 1;

  template <class T>
  CLICKMILL_MATHS static T forward(const T* x, const T* h, T /*previous*/, T* kept) {
    return kept[0] = Tanh::value(x[0] + h[0]);
  }

  template <class T>
  CLICKMILL_MATHS static T backward(T d_state, const T* kept, T /*previous*/, T* dx, T* dh) {
    dx[0] = dh[0] = d_state * Tanh::slope(kept[0]);
    return T(0);
  }
};

// PyTorch's GRU: the gates are reset, update and candidate, in that order, and the reset gate is
// applied after the previous state's matrix product.
struct GruCell {
  static constexpr int kGates = 3;
  static constexpr int kKept = 4;

  template <class T>
  CLICKMILL_MATHS static T forward(const T* x, const T* h, T previous, T* kept) {
    const T reset = kept[0] = Sigmoid::value(x[0] + h[0]);
    const T update = kept[1] = Sigmoid::value(x[1] + h[1]);
    const T candidate = kept[2] = Tanh::value(x[2] + reset * h[2]);
    kept[3] = h[2];
    return candidate + update * (previous - candidate);
  }

  template <class T>
  CLICKMILL_MATHS static T backward(T d_state, const T* kept, T previous, T* dx, T* dh) {
    const T reset = kept[0];
    const T update = kept[1];
    const T candidate = kept[2];
    dx[2] = d_state * (T(1) - update) * Tanh::slope(candidate);
    dh[2] = dx[2] * reset;
    dx[1] = dh[1] = d_state * (previous - candidate) * Sigmoid::slope(update);
    dx[0] = dh[0] = dx[2] * kept[3] * Sigmoid::slope(reset);
    return d_state * update;
  }
};

using Cell = std::variant<RnnCell, GruCell>;

}  // namespace clickmill::fn
