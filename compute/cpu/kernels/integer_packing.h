// Rounds the operands of a matrix product to integers.
//
// A row of A or a column of B is a line. Each block of 256 numbers of a line is scaled to a length
// of 2^14 and rounded. By Cauchy-Schwarz no sum of a block can then overflow, and the error is
// about 1 part in 3,000 of a typical number, several times less than bfloat's. A line's integers
// depend on no other line, so a row's result does not depend on its batch.
//
// Gradients need only bytes. Then a block is scaled by its largest magnitude, and the error is
// about 1 part in 100.
#pragma once

#include "compute/cpu/kernels/layout.h"

namespace clickmill::cpu {
namespace {

// The packed layout. A block of a line is cut into four quarters. In int16, word i holds number i
// of the first two quarters, and word kQuarter + i holds number i of the last two. In bytes, word i
// holds number i of all four. The block's scale follows, and then a correction term to subtract
// from its dot products.
inline constexpr int64_t kQuarter = Lines::kBlock / 4;
constexpr int64_t scale_word(bool bytes) { return bytes ? kQuarter : 2 * kQuarter; }
static_assert(scale_word(false) + 1 < Lines::kWords);

// The lines of a panel stand side by side, word by word.
inline constexpr int64_t kPanel = 2 * kWidest;

#ifdef __AVX512VNNI__
inline constexpr bool kFusedSums = true;
#else
inline constexpr bool kFusedSums = false;
#endif

// A vector of words: pairs of 16-bit numbers, or 32-bit sums.
template <int N>
struct Words {
  static constexpr hn::FixedTag<int32_t, N> kTag{};
  static constexpr hn::FixedTag<int16_t, 2 * N> kHalves{};
  using Raw = hn::Vec<decltype(kTag)>;

  Raw raw;

  CLICKMILL_INLINE static Words all(int32_t word) { return {hn::Set(kTag, word)}; }
  CLICKMILL_INLINE static Words load(const int32_t* from) { return {hn::LoadU(kTag, from)}; }
  CLICKMILL_INLINE static Words rounded(Simd<N> low, Simd<N> high) {
    const auto upper = hn::BitCast(kHalves, hn::ShiftLeft<16>(hn::NearestInt(high.raw)));
    return {hn::BitCast(kTag, hn::OddEven(upper, hn::BitCast(kHalves, hn::NearestInt(low.raw))))};
  }
  CLICKMILL_INLINE void store(int32_t* to) const { hn::StoreU(raw, kTag, to); }
  CLICKMILL_INLINE auto halves() const { return hn::BitCast(kHalves, raw); }
  CLICKMILL_INLINE Words plus_halves(Words other) const {
    return {hn::BitCast(kTag, hn::Add(halves(), other.halves()))};
  }

  // Adds the products of the low halves and of the high halves. With intrinsics for the addition,
  // GCC copies and spills the sums at each step, which costs a quarter of the speed.
  CLICKMILL_INLINE void add_products(Words a, Words b) {
#ifdef __AVX512VNNI__
    if constexpr (N == kWidest) {
      asm("vpdpwssd %2, %1, %0" : "+v"(raw.raw) : "v"(a.raw.raw), "v"(b.raw.raw));
      return;
    }
#endif
    Raw more = hn::Zero(kTag);
    const Raw some =
        hn::ReorderWidenMulAccumulate(kTag, a.halves(), b.halves(), hn::Zero(kTag), more);
    const Raw products = hn::RearrangeToOddPlusEven(some, more);
#ifdef __AVX2__
    asm volatile("vpaddd %1, %0, %0" : "+v"(raw.raw) : "v"(products.raw));
#else
    raw = hn::Add(raw, products);
#endif
  }

  // As add_products(), for four bytes in each word. The bytes of `a` are unsigned. It needs
  // kFusedSums.
  CLICKMILL_INLINE void add_byte_products([[maybe_unused]] Words a, [[maybe_unused]] Words b) {
#ifdef __AVX512VNNI__
    asm("vpdpbusd %2, %1, %0" : "+v"(raw.raw) : "v"(a.raw.raw), "v"(b.raw.raw));
#endif
  }
};

// Where the multipliers are the limit, Winograd's
// a b + a' b' = (a + b')(a' + b) - a a' - b b' trades half of their work for additions, and the
// last two terms belong to one line each.
template <int N>
CLICKMILL_INLINE inline void round_quarters(const float* numbers, int64_t quarter, Simd<N> scale,
                                            int32_t* first, int32_t* second, Words<N>& own_term) {
  const auto scaled = [&](int i)
                          CLICKMILL_INLINE { return Simd<N>::load(numbers + i * quarter) * scale; };
  const auto a = Words<N>::rounded(scaled(0), scaled(1));
  const auto b = Words<N>::rounded(scaled(2), scaled(3));
  a.store(first);
  b.store(second);
  own_term.add_products(a, b);
}

// The quantisation step, from a block's sum of squares. The floor covers squares that underflow. A
// number that is not finite makes the step, and so the result, not finite.
template <class V>
CLICKMILL_INLINE inline V step_for(V squares) {
  return sqrt(squares + V(1e-32F)) * V(1 / 16'360.0F);
}

// Offsets that are added to numbers before they are rounded to bytes. They make the rounding
// unbiased, which matters where one click's gradient dwarfs those of many non-clicks. They average
// 128, which makes the bytes unsigned. A and B have separate tables, or their errors would be
// correlated.
struct Dither {
  float offsets[2][2 * Lines::kBlock];

  constexpr Dither() : offsets() {
    uint64_t state = 1;
    for (auto& table : offsets) {
      for (float& offset : table) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        offset = 127.5F + (static_cast<float>(state >> 54) + 0.5F) / 1024;
      }
    }
  }
};
inline constexpr Dither kDither;
inline const float* dither_of(Packing packing) {
  return kDither.offsets[packing == Packing::kBytesOfB ? 1 : 0];
}
inline constexpr auto kSignBits = static_cast<int32_t>(0x80808080U);

template <class V>
CLICKMILL_INLINE inline V byte_step_for(V largest) {
  return (largest + V(1e-30F)) * V(1 / 126.0F);
}

template <int N>
CLICKMILL_INLINE inline Words<N> round_to_bytes(const float* numbers, int64_t quarter,
                                                Simd<N> scale, const float* dither) {
  const auto byte = [&](int i) CLICKMILL_INLINE {
    return hn::NearestInt(multiply_add(Simd<N>::load(numbers + i * quarter), scale,
                                       Simd<N>::load(dither + i * kQuarter))
                              .raw);
  };
  return {hn::Or(hn::Or(byte(0), hn::ShiftLeft<8>(byte(1))),
                 hn::Or(hn::ShiftLeft<16>(byte(2)), hn::ShiftLeft<24>(byte(3))))};
}

constexpr int64_t quarter_of(int64_t length) { return (length + 3) / 4; }

inline void line_to_bytes(const float* numbers, int64_t quarter, const float* dither,
                          int32_t* words) {
  Wide wide_largest(0);
  float largest = 0;
  for_overlapping_lanes(quarter, [&]<class V>(V, int64_t i) CLICKMILL_INLINE {
    const auto size = [&](int q)
                          CLICKMILL_INLINE { return abs(V::load(numbers + q * quarter + i)); };
    const V own = max(max(size(0), size(1)), max(size(2), size(3)));
    if constexpr (V::kLanes == kWidest) {
      wide_largest = max(wide_largest, own);
    } else {
      largest = fn::max(largest, own.largest());
    }
  });
  largest = fn::max(largest, wide_largest.largest());
  const float step = byte_step_for(largest);
  const float scale = 1 / step;
  for_overlapping_lanes(quarter, [&]<class V>(V, int64_t i) CLICKMILL_INLINE {
    round_to_bytes(numbers + i, quarter, V(scale), dither + i).store(words + i);
  });
  words[scale_word(true)] = __builtin_bit_cast(int32_t, step);
}

inline void line_to_halves(const float* numbers, int64_t quarter, int32_t* words) {
  Wide wide_squares(0);
  float squares = 0;
  for_lanes(quarter, [&]<class V>(V, int64_t i) CLICKMILL_INLINE {
    V sum(0);
    for (int q = 0; q < 4; ++q)
      sum = sum + V::load(numbers + q * quarter + i) * V::load(numbers + q * quarter + i);
    if constexpr (V::kLanes == kWidest) {
      wide_squares = wide_squares + sum;
    } else {
      squares += sum.sum();
    }
  });
  const float step = step_for(Simd<1>(squares + wide_squares.sum())).sum();
  const float scale = 1 / step;
  auto wide_term = Words<kWidest>::all(0);
  int32_t own_term = 0;
  const auto total = [](auto term) CLICKMILL_INLINE {
    return hn::GetLane(hn::SumOfLanes(term.kTag, term.raw));
  };
  for_lanes(quarter, [&]<int N>(Simd<N>, int64_t i) CLICKMILL_INLINE {
    if constexpr (N == kWidest) {
      round_quarters(numbers + i, quarter, Wide(scale), words + i, words + kQuarter + i, wide_term);
    } else {
      auto term = Words<N>::all(0);
      round_quarters(numbers + i, quarter, Simd<N>(scale), words + i, words + kQuarter + i, term);
      own_term += total(term);
    }
  });
  words[scale_word(false)] = __builtin_bit_cast(int32_t, step);
  words[scale_word(false) + 1] = own_term + total(wide_term);
}

// One block of a line that is contiguous, into Lines::kWords words.
inline void pack_line(const Lines& lines, int64_t line, Packing packing, int32_t* words) {
  const float* numbers = lines.numbers + line * lines.stride;
  const int64_t quarter = quarter_of(lines.length);
  float padded[Lines::kBlock];
  if (lines.length % 4 != 0) {
    fill(padded + 4 * quarter - 4, 4, 0);
    copy(padded, numbers, lines.length);
    numbers = padded;
  }
  if (!kFusedSums || packing == Packing::kHalves) return line_to_halves(numbers, quarter, words);
  line_to_bytes(numbers, quarter, dither_of(packing) + line % Lines::kBlock, words);
}

CLICKMILL_INLINE inline void end_lanes(Wide step, Words<kWidest> own_term, int32_t* words) {
  Words<kWidest>{hn::BitCast(own_term.kTag, step.raw)}.store(words);
  own_term.store(words + kPanel);
}

// Packs as many lines of a panel as a SIMD vector has lanes.
inline void lanes_to_halves(const float* block, int64_t quarter, int32_t* words) {
  Wide squares[4] = {Wide(0), Wide(0), Wide(0), Wide(0)};
  for (int64_t k = 0; k < 4 * quarter; k += 4) {
    for (int i = 0; i < 4; ++i) {
      const Wide x = Wide::load(block + (k + i) * kPanel);
      squares[i] = multiply_add(x, x, squares[i]);
    }
  }
  const Wide step = step_for(squares[0] + squares[1] + squares[2] + squares[3]);
  const Wide scale = Wide(1) / step;
  auto own_term = Words<kWidest>::all(0);
  for (int64_t at = 0; at < quarter * kPanel; at += kPanel) {
    round_quarters(block + at, quarter * kPanel, scale, words + at, words + kQuarter * kPanel + at,
                   own_term);
  }
  end_lanes(step, own_term, words + scale_word(false) * kPanel);
}

inline void lanes_to_bytes(const float* block, int64_t quarter, const float* dither,
                           int32_t* words) {
  using W = Words<kWidest>;
  Wide largest[4] = {Wide(0), Wide(0), Wide(0), Wide(0)};
  for (int64_t k = 0; k < 4 * quarter; k += 4) {
    for (int i = 0; i < 4; ++i)
      largest[i] = max(largest[i], abs(Wide::load(block + (k + i) * kPanel)));
  }
  const Wide step = byte_step_for(max(max(largest[0], largest[1]), max(largest[2], largest[3])));
  const Wide scale = Wide(1) / step;
  for (int64_t k = 0; k < quarter; ++k)
    round_to_bytes(block + k * kPanel, quarter * kPanel, scale, dither + k)
        .store(words + k * kPanel);
  end_lanes(step, W::all(0), words + scale_word(true) * kPanel);
}

// Makes B's bytes signed again. A's stay 128 too high, so the correction term of a line of B is 128
// times its sum.
inline void sign_bytes(int64_t quarter, int32_t* panel) {
  using W = Words<kWidest>;
  const W signs = W::all(kSignBits);
  for (int32_t* words = panel; words < panel + kPanel; words += kWidest) {
    W own_term = W::all(0);
    for (int64_t k = 0; k < quarter; ++k) {
      const W word{hn::Xor(W::load(words + k * kPanel).raw, signs.raw)};
      word.store(words + k * kPanel);
      own_term.add_byte_products(signs, word);
    }
    own_term.store(words + (scale_word(true) + 1) * kPanel);
  }
}

// Contiguous lines are transposed after packing, when there are fewer bytes to move.
inline void panel_of_rows(const Lines& lines, Packing packing, int32_t* words) {
  int32_t rows[kPanel * Lines::kWords];
  __builtin_memset(rows + lines.count * Lines::kWords, 0,
                   (kPanel - lines.count) * Lines::kWords * sizeof(int32_t));
  for (int64_t i = 0; i < lines.count; ++i) {
    for (int64_t k = 0; k < lines.length; k += 16)
      __builtin_prefetch(lines.numbers + (i + 8) * lines.stride + k, 0, 2);
    pack_line(lines, i, packing, rows + i * Lines::kWords);
  }
  asm("" : : "r"(rows) : "memory");  // The words are moved as if they were floats.
  const auto turn = [&](int64_t first, int64_t count) {
    transpose_block(reinterpret_cast<const float*>(rows + first), kPanel, count, Lines::kWords,
                    reinterpret_cast<float*>(words + first * kPanel), kPanel);
  };
  const bool bytes = kFusedSums && packing != Packing::kHalves;
  turn(0, quarter_of(lines.length));
  if (!bytes) turn(kQuarter, quarter_of(lines.length));
  turn(scale_word(bytes), bytes ? 1 : 2);
  asm("" : : "r"(words) : "memory");
}

inline void panel_of_columns(const Lines& lines, Packing packing, int32_t* words) {
  const int64_t quarter = quarter_of(lines.length);
  // Steps of a power of two would put the whole block into a few sets of the cache.
  float block[Lines::kBlock * kPanel];
  if (lines.count < kPanel || lines.length % 4 != 0)
    __builtin_memset(block, 0, 4 * quarter * kPanel * sizeof(float));
  if (lines.count == kPanel) {
    for (int64_t k = 0; k < lines.length; ++k) {
      const float* numbers = lines.numbers + k * lines.step;
      for (int64_t next = 2 * kPanel; next < 3 * kPanel; next += 16)
        __builtin_prefetch(numbers + next, 0, 2);
      copy(block + k * kPanel, numbers, kPanel);
    }
  } else {
    for (int64_t k = 0; k < lines.length; ++k)
      copy(block + k * kPanel, lines.numbers + k * lines.step, lines.count);
  }
  for (int64_t lane = 0; lane < kPanel; lane += kWidest) {
    if (!kFusedSums || packing == Packing::kHalves) {
      lanes_to_halves(block + lane, quarter, words + lane);
    } else {
      lanes_to_bytes(block + lane, quarter, dither_of(packing) + lane, words + lane);
    }
  }
}

// One block of `lines`, into as many panels as they need.
inline void pack_panels(const Lines& lines, Packing packing, int32_t* words) {
  for (int64_t first = 0; first < lines.count; first += kPanel) {
    int32_t* panel = words + first * Lines::kWords;
    (lines.stride == 1 ? panel_of_columns : panel_of_rows)(lines.some(first, kPanel), packing,
                                                           panel);
    if (kFusedSums && packing == Packing::kBytesOfB) sign_bytes(quarter_of(lines.length), panel);
  }
}

}  // namespace
}  // namespace clickmill::cpu
