// A SIMD vector as a number type for compute/functions.h.
//
// Everything in this folder has internal linkage. A function that the linker shared between the
// instruction sets could carry AVX-512 onto a CPU without it; a test checks that there is none.
#pragma once

#include <cstdint>

#include <hwy/highway.h>
// After highway.h, which it depends on.
#include <hwy/contrib/math/math-inl.h>

#include "compute/cpu/kernels.h"

#define CLICKMILL_INLINE __attribute__((always_inline))

namespace clickmill::cpu {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <int N>
struct Simd {
  static constexpr int64_t kLanes = N;
  static constexpr hn::FixedTag<float, N> kTag{};
  using Raw = hn::Vec<decltype(kTag)>;

  Raw raw;

  Simd() = default;
  CLICKMILL_INLINE explicit Simd(Raw value) : raw(value) {}
  CLICKMILL_INLINE explicit Simd(float value) : raw(hn::Set(kTag, value)) {}

  CLICKMILL_INLINE static Simd load(const float* from) { return Simd(hn::LoadU(kTag, from)); }
  CLICKMILL_INLINE void store(float* to) const { hn::StoreU(raw, kTag, to); }
  CLICKMILL_INLINE void add_to(float* to) const { (load(to) + *this).store(to); }
  CLICKMILL_INLINE float sum() const { return hn::GetLane(hn::SumOfLanes(kTag, raw)); }
  CLICKMILL_INLINE float largest() const { return hn::GetLane(hn::MaxOfLanes(kTag, raw)); }

  // clang-format off
  CLICKMILL_INLINE friend Simd operator+(Simd a, Simd b) { return Simd(hn::Add(a.raw, b.raw)); }
  CLICKMILL_INLINE friend Simd operator-(Simd a, Simd b) { return Simd(hn::Sub(a.raw, b.raw)); }
  CLICKMILL_INLINE friend Simd operator*(Simd a, Simd b) { return Simd(hn::Mul(a.raw, b.raw)); }
  CLICKMILL_INLINE friend Simd operator/(Simd a, Simd b) { return Simd(hn::Div(a.raw, b.raw)); }
  CLICKMILL_INLINE friend Simd operator-(Simd a) { return Simd(hn::Neg(a.raw)); }
  CLICKMILL_INLINE friend Simd abs(Simd a) { return Simd(hn::Abs(a.raw)); }
  CLICKMILL_INLINE friend Simd sqrt(Simd a) { return Simd(hn::Sqrt(a.raw)); }
  CLICKMILL_INLINE friend Simd exp(Simd a) { return Simd(hn::Exp(kTag, a.raw)); }
  CLICKMILL_INLINE friend Simd log(Simd a) { return Simd(hn::Log(kTag, a.raw)); }
  CLICKMILL_INLINE friend Simd log1p(Simd a) { return Simd(hn::Log1p(kTag, a.raw)); }
  CLICKMILL_INLINE friend Simd cos(Simd a) { return Simd(hn::Cos(kTag, a.raw)); }
  CLICKMILL_INLINE friend Simd max(Simd a, Simd b) { return Simd(hn::Max(a.raw, b.raw)); }
  CLICKMILL_INLINE friend Simd multiply_add(Simd a, Simd b, Simd c) { return Simd(hn::MulAdd(a.raw, b.raw, c.raw)); }
  CLICKMILL_INLINE friend Simd if_greater(Simd a, Simd b, Simd then) { return Simd(hn::IfThenElseZero(hn::Gt(a.raw, b.raw), then.raw)); }
  // clang-format on
};

inline constexpr int kWidest = hn::MaxLanes(hn::ScalableTag<float>());
using Wide = Simd<kWidest>;

// Calls visit(Simd<N>(), i) to cover [i, count): full vectors, then at most one of each smaller
// power of two. Vectors of 10 or 20 numbers are common, and this needs no masks, which are slow on
// some CPUs.
template <int N = kWidest, class Visit>
CLICKMILL_INLINE inline void for_lanes(int64_t count, const Visit& visit, int64_t i = 0) {
  if constexpr (N == kWidest) {
    for (; i + N <= count; i += N) visit(Simd<N>(), i);
  } else if (i + N <= count) {
    visit(Simd<N>(), i);
    i += N;
  }
  if constexpr (N > 1) {
    if (i < count) for_lanes<N / 2>(count, visit, i);
  }
}

template <int N>
constexpr int kNarrower = N > 4 ? N / 2 : 1;

// As for_lanes(), for work that may be done twice: the last vector overlaps the one before it.
template <int N = kWidest, class Visit>
CLICKMILL_INLINE inline void for_overlapping_lanes(int64_t count, const Visit& visit) {
  if (count >= N) {
    for (int64_t i = 0; i + N < count; i += N) visit(Simd<N>(), i);
    visit(Simd<N>(), count - N);
  } else if constexpr (N > 1) {
    for_overlapping_lanes<kNarrower<N>>(count, visit);
  }
}

inline const float* in(const Tile& tile, int i) {
  return static_cast<const float*>(tile.inputs[i]);
}
inline float* out(const Tile& tile, int i = 0) { return static_cast<float*>(tile.outputs[i]); }

CLICKMILL_INLINE inline void fill(float* to, int64_t count, float value) {
  for_overlapping_lanes(count,
                        [=]<class V>(V, int64_t i) CLICKMILL_INLINE { V(value).store(to + i); });
}

CLICKMILL_INLINE inline void copy(float* to, const float* from, int64_t count) {
  for_overlapping_lanes(
      count, [=]<class V>(V, int64_t i) CLICKMILL_INLINE { V::load(from + i).store(to + i); });
}

CLICKMILL_INLINE inline void add_scaled(float* to, const float* from, int64_t count, float scale) {
  for_lanes(count, [=]<class V>(V, int64_t i)
                       CLICKMILL_INLINE { (V::load(from + i) * V(scale)).add_to(to + i); });
}

// The sum of term(Simd<N>(), i) over [0, count). Adding a vector's lanes is slow, so it is done
// once: the last vector overlaps the one before it, and has the repeated lanes cleared.
template <int N = kWidest, class Term>
CLICKMILL_INLINE inline float sum_over(int64_t count, const Term& term) {
  using V = Simd<N>;
  if constexpr (N > 1) {
    if (count < N) return sum_over<kNarrower<N>>(count, term);
  }
  // Two sums, so that an addition need not wait for the one before it.
  V even(hn::IfThenZeroElse(hn::FirstN(V::kTag, -count & (N - 1)), term(V(), count - N).raw));
  V odd(0);
  int64_t i = 0;
  for (; i + 2 * N < count; i += 2 * N) {
    odd = odd + term(V(), i);
    even = even + term(V(), i + N);
  }
  if (i + N < count) odd = odd + term(V(), i);
  return (even + odd).sum();
}

CLICKMILL_INLINE inline float sum_of(const float* values, int64_t count) {
  return sum_over(count,
                  [=]<class V>(V, int64_t i) CLICKMILL_INLINE { return V::load(values + i); });
}

}  // namespace
}  // namespace clickmill::cpu
