// Element-wise maths, written once. T is a SIMD vector on the CPU, a float in a GPU thread, and a
// double in the reference.
#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <variant>

#ifdef __CUDACC__
#define CLICKMILL_MATHS __host__ __device__ __forceinline__
#else
#define CLICKMILL_MATHS __attribute__((always_inline)) inline
#endif

namespace clickmill::fn {

// A number type T provides the arithmetic operators and the functions below.
using std::abs, std::cos, std::exp, std::log, std::log1p, std::sqrt;

template <std::floating_point T>
CLICKMILL_MATHS T max(T a, T b) {
  return a > b ? a : b;
}

// `then` where a > b, and 0 elsewhere.
template <std::floating_point T>
CLICKMILL_MATHS T if_greater(T a, T b, T then) {
  return a > b ? then : T(0);
}

// clang-format off
struct Identity {
  template <class T> CLICKMILL_MATHS static T value(T x) { return x; }
};

// A unary function gives its derivative, slope(), in terms of its result y. The next op usually
// needs y anyway, so x need not be kept for the backward pass.
struct Relu {
  template <class T> CLICKMILL_MATHS static T value(T x) { return max(T(0), x); }
  template <class T> CLICKMILL_MATHS static T slope(T y) { return if_greater(y, T(0), T(1)); }
};

// e^-x is capped, so that it cannot overflow.
struct Sigmoid {
  template <class T> CLICKMILL_MATHS static T value(T x) { return T(1) / (T(1) + exp(-max(T(-80), x))); }
  template <class T> CLICKMILL_MATHS static T slope(T y) { return y * (T(1) - y); }
};

struct Tanh {
  template <class T> CLICKMILL_MATHS static T value(T x) { return T(2) * Sigmoid::value(T(2) * x) - T(1); }
  template <class T> CLICKMILL_MATHS static T slope(T y) { return T(1) - y * y; }
};

struct Exp {
  template <class T> CLICKMILL_MATHS static T value(T x) { return exp(x); }
  template <class T> CLICKMILL_MATHS static T slope(T y) { return y; }
};

struct Reciprocal {
  template <class T> CLICKMILL_MATHS static T value(T x) { return T(1) / x; }
  template <class T> CLICKMILL_MATHS static T slope(T y) { return -y * y; }
};

struct InverseRoot {
  template <class T> CLICKMILL_MATHS static T value(T x) { return T(1) / sqrt(x); }
  template <class T> CLICKMILL_MATHS static T slope(T y) { return T(-0.5) * y * y * y; }
};

// The incoming gradient times F's slope.
template <class F>
struct Chain {
  template <class T> CLICKMILL_MATHS static T value(T dy, T y) { return dy * F::slope(y); }
};

struct Add {
  template <class T> CLICKMILL_MATHS static T value(T a, T b) { return a + b; }
};

struct Subtract {
  template <class T> CLICKMILL_MATHS static T value(T a, T b) { return a - b; }
};

struct Multiply {
  template <class T> CLICKMILL_MATHS static T value(T a, T b) { return a * b; }
};

struct AtLeast {
  template <class T> CLICKMILL_MATHS static T value(T a, T b) { return T(1) - if_greater(b, a, T(1)); }
};

// A standard normal number from two uniform ones, by Box and Muller.
struct Gaussian {
  template <class T> CLICKMILL_MATHS static T value(T u, T v) { return sqrt(T(-2) * log(u)) * cos(T(6.283185307179586) * v); }
};

// Dropout's factor for a uniform u: 0 with probability `rate`, and otherwise 1 / (1 - rate), which
// keeps the mean.
struct Keep {
  template <class T> CLICKMILL_MATHS static T value(T u, T rate) { return if_greater(u, rate, T(1) / (T(1) - rate)); }
};

// log(1 + e^x) - label x, through e^-|x|, which cannot overflow.
struct Logloss {
  template <class T> CLICKMILL_MATHS static T value(T x, T label) {
    return max(T(0), x) - label * x + log1p(exp(-abs(x)));
  }
};

// Half the Poisson deviance of the mean e^x, which is 0 where that equals the count.
struct PoissonLoss {
  template <class T> CLICKMILL_MATHS static T value(T x, T count) {
    return exp(x) - count + count * (log(max(T(1e-30), count)) - x);
  }
};
// clang-format on

using Function = std::variant<Identity, Relu, Chain<Relu>, Sigmoid, Chain<Sigmoid>, Exp, Chain<Exp>,
                              Reciprocal, Chain<Reciprocal>, InverseRoot, Chain<InverseRoot>, Add,
                              Subtract, Multiply, AtLeast, Gaussian, Keep, Logloss, PoissonLoss>;

template <class F>
concept Unary = requires {
  F::value(0.0);
};

// A number in (0, 1) that depends only on the stream's key and the element's index.
CLICKMILL_MATHS float uniform(uint64_t key, uint32_t index) {
  uint32_t x = index * 0x9e3779b9U + static_cast<uint32_t>(key);
  x = (x ^ (x >> 16)) * 0x21f0aaadU + static_cast<uint32_t>(key >> 32);
  x = (x ^ (x >> 15)) * 0x735a2d97U;
  return (static_cast<float>(static_cast<int32_t>((x ^ (x >> 15)) >> 9)) + 0.5F) * 0x1p-23F;
}

// The upper half of a float, rounded to nearest even.
CLICKMILL_MATHS uint16_t to_bfloat(float x) {
  const auto bits = __builtin_bit_cast(uint32_t, x);
  return static_cast<uint16_t>((bits + 0x7fffU + ((bits >> 16) & 1U)) >> 16);
}

CLICKMILL_MATHS float from_bfloat(uint16_t half) {
  return __builtin_bit_cast(float, static_cast<uint32_t>(half) << 16);
}

}  // namespace clickmill::fn
