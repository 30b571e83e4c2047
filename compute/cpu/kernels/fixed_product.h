// Matrix products on 16-bit integers, of which a CPU multiplies about twice as many as of floats.
//
// A row of A or a column of B is a line. Each block of 256 numbers of a line is scaled to a length
// of 2^14 and rounded. By Cauchy-Schwarz no sum of a block can then overflow, and the error is
// about 1 part in 3,000 of a typical number, several times less than bfloat's. A line's integers
// depend on no other line, so a row's result does not depend on its batch.
#pragma once

#include "compute/cpu/kernels/layout.h"

namespace clickmill::cpu {
namespace {

// A block of a line is four quarters. Word i holds number i of the first two, and word kQuarter + i
// those of the last two. The block's scale and its own_term() follow.
inline constexpr int64_t kQuarter = Lines::kBlock / 4;
inline constexpr int64_t kScaleWord = 2 * kQuarter;
inline constexpr int64_t kOwnTermWord = kScaleWord + 1;
static_assert(kOwnTermWord < Lines::kWords);

// The lines of a panel stand side by side, word by word.
inline constexpr int64_t kPanel = 2 * kWidest;

#ifdef __AVX512VNNI__
inline constexpr bool kFusedSums = true;
#else
inline constexpr bool kFusedSums = false;
#endif
inline constexpr int kKernelRows = kFusedSums ? 8 : 4;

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
  // GCC
  // copies and spills the sums at each step, which costs a quarter of the speed.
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
};

// Without an instruction that multiplies and sums, the multipliers are the limit. Winograd's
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
  if constexpr (!kFusedSums) own_term.add_products(a, b);
}

// What one step of the integers is worth. The floor covers squares that underflow; a number that is
// not finite spoils the step, and so the result.
template <class V>
CLICKMILL_INLINE inline V step_for(V squares) {
  return sqrt(squares + V(1e-32F)) * V(1 / 16'360.0F);
}

constexpr int64_t quarter_of(int64_t length) { return (length + 3) / 4; }

// One block of a line that is contiguous, into Lines::kWords words.
inline void pack_line(const float* numbers, int64_t length, int32_t* words) {
  const int64_t quarter = quarter_of(length);
  float padded[Lines::kBlock];
  if (length % 4 != 0) {
    fill(padded + 4 * quarter - 4, 4, 0);
    copy(padded, numbers, length);
    numbers = padded;
  }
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
  words[kScaleWord] = __builtin_bit_cast(int32_t, step);
  words[kOwnTermWord] = own_term + total(wide_term);
}

// One block of up to kPanel lines, into a panel.
inline void pack_panel(const Lines& lines, int32_t* words) {
  const int64_t quarter = quarter_of(lines.length);
  // Steps of a power of two would put the whole block into a few sets of the cache.
  float block[Lines::kBlock * kPanel];
  if (lines.count < kPanel || lines.length % 4 != 0)
    __builtin_memset(block, 0, 4 * quarter * kPanel * sizeof(float));
  if (lines.stride != 1) {
    for (int64_t first = 0; first < lines.count; first += 4) {
      const Lines four = lines.some(first, 4);
      for (int64_t i = 8; i < 12; ++i) {
        for (int64_t k = 0; k < four.length; k += 16)
          __builtin_prefetch(four.numbers + i * four.stride + k, 0, 2);
      }
      transpose_block(four.numbers, four.count, four.length, four.stride, block + first, kPanel);
    }
  } else if (lines.count == kPanel) {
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
    Wide squares[4] = {Wide(0), Wide(0), Wide(0), Wide(0)};
    for (int64_t k = 0; k < 4 * quarter; k += 4) {
      for (int i = 0; i < 4; ++i) {
        const Wide x = Wide::load(block + (k + i) * kPanel + lane);
        squares[i] = multiply_add(x, x, squares[i]);
      }
    }
    const Wide step = step_for(squares[0] + squares[1] + squares[2] + squares[3]);
    const Wide scale = Wide(1) / step;
    auto own_term = Words<kWidest>::all(0);
    for (int64_t at = lane; at < quarter * kPanel; at += kPanel) {
      round_quarters(block + at, quarter * kPanel, scale, words + at,
                     words + kQuarter * kPanel + at, own_term);
    }
    Words<kWidest>{hn::BitCast(own_term.kTag, step.raw)}.store(words + kScaleWord * kPanel + lane);
    own_term.store(words + kOwnTermWord * kPanel + lane);
  }
}

// One block of `lines`, into as many panels as they need.
inline void pack_panels(const Lines& lines, int32_t* words) {
  for (int64_t first = 0; first < lines.count; first += kPanel) {
    pack_panel(lines.some(first, kPanel), words + first * Lines::kWords);
  }
}

// kKernelRows lines of A, which are packed one by one or are in a panel, times a panel of B.
template <bool kInPanel>
__attribute__((noinline)) void multiply_panel(const int32_t* a, const int32_t* b, int64_t quarter,
                                              float* c, int64_t stride, bool add) {
  using W = Words<kWidest>;
  constexpr int64_t kLine = kInPanel ? 1 : Lines::kWords;
  constexpr int64_t kWord = kInPanel ? kPanel : 1;
  W sums[kKernelRows][2];
#pragma GCC unroll 8
  for (int row = 0; row < kKernelRows; ++row) {
    sums[row][0] = sums[row][1] = W::all(0);
    __builtin_prefetch(c + row * stride);
    __builtin_prefetch(c + row * stride + kPanel - 1);
  }
  const int32_t* a_at = a;
  for (const int32_t* b_at = b; b_at < b + quarter * kPanel; a_at += kWord, b_at += kPanel) {
#pragma GCC unroll 8
    for (int row = 0; row < kKernelRows; ++row) {
      const W a_first = W::all(a_at[row * kLine]);
      const W a_second = W::all(a_at[row * kLine + kQuarter * kWord]);
#pragma GCC unroll 2
      for (int half = 0; half < 2; ++half) {
        W& sum = sums[row][half];
        const W b_first = W::load(b_at + half * kWidest);
        const W b_second = W::load(b_at + kQuarter * kPanel + half * kWidest);
        if constexpr (kFusedSums) {
          sum.add_products(a_first, b_first);
          sum.add_products(a_second, b_second);
        } else {
          sum.add_products(a_first.plus_halves(b_second), a_second.plus_halves(b_first));
        }
      }
    }
  }
#pragma GCC unroll 16
  for (int i = 0; i < 2 * kKernelRows; ++i) {
    const int32_t* own_a = a + i / 2 * kLine;
    const int32_t* own_b = b + i % 2 * kWidest;
    auto sum = sums[i / 2][i % 2].raw;
    if constexpr (!kFusedSums) {
      sum = hn::Sub(hn::Sub(sum, W::all(own_a[kOwnTermWord * kWord]).raw),
                    W::load(own_b + kOwnTermWord * kPanel).raw);
    }
    const Wide steps = Wide(__builtin_bit_cast(float, own_a[kScaleWord * kWord])) *
                       Wide(hn::BitCast(Wide::kTag, W::load(own_b + kScaleWord * kPanel).raw));
    float* to = c + i / 2 * stride + i % 2 * kWidest;
    multiply_add(Wide(hn::ConvertTo(Wide::kTag, sum)), steps, add ? Wide::load(to) : Wide(0))
        .store(to);
  }
}

// Asks for runs of memory a few cache lines at a time, so that they arrive during other work.
class Prefetcher {
 public:
  Prefetcher(const void* first, int64_t runs, int64_t run_bytes, int64_t stride_bytes,
             int64_t turns)
      : run_(static_cast<const char*>(first)),
        runs_(runs),
        run_bytes_(run_bytes),
        stride_bytes_(stride_bytes),
        lines_each_turn_(runs * (run_bytes / kLine + 1) / turns + 1) {}

  CLICKMILL_INLINE void turn() {
    for (int64_t i = 0; i < lines_each_turn_ && runs_ > 0; ++i) {
      __builtin_prefetch(run_ + at_, 0, 2);
      at_ += kLine;
      if (at_ < run_bytes_) continue;
      at_ = 0;
      run_ += stride_bytes_;
      --runs_;
    }
  }

 private:
  static constexpr int64_t kLine = 64;

  const char* run_;
  int64_t runs_;
  int64_t run_bytes_;
  int64_t stride_bytes_;
  int64_t lines_each_turn_;
  int64_t at_ = 0;
};

template <bool kInPanel>
void multiply_block(const FixedProduct& p, int64_t block, int32_t* a) {
  const Lines lines = p.a.block(block);
  if constexpr (kInPanel) {
    pack_panels(lines, a);
  } else {
    for (int64_t i = 0; i < lines.count; ++i) {
      const float* numbers = lines.numbers + i * lines.stride;
      for (int64_t k = 0; k < lines.length; k += 16)
        __builtin_prefetch(numbers + 2 * lines.stride + k);
      pack_line(numbers, lines.length, a + i * Lines::kWords);
    }
  }
  const int64_t quarter = quarter_of(lines.length);
  const int64_t groups = (lines.count + kKernelRows - 1) / kKernelRows;
  const Lines next = p.a.block(block + 1 < p.a.blocks() ? block + 1 : block);
  Prefetcher next_a(next.numbers,
                    block + 1 == p.a.blocks() ? 0
                    : kInPanel                ? next.length
                                              : next.count,
                    4 * (kInPanel ? next.count : next.length),
                    4 * (kInPanel ? next.step : next.stride),
                    groups * ((p.columns + kPanel - 1) / kPanel));
  for (int64_t column = 0; column < p.columns; column += kPanel) {
    const int32_t* b = p.b + block * p.b_block_words + column * Lines::kWords;
    const int64_t width = p.columns - column < kPanel ? p.columns - column : kPanel;
    Prefetcher next_b(column + kPanel < p.columns ? b + kPanel * Lines::kWords
                                                  : p.b + (block + 1) * p.b_block_words,
                      1, 4 * kPanel * Lines::kWords, 0, groups);
    for (int64_t row = 0; row < lines.count; row += kKernelRows) {
      next_a.turn();
      next_b.turn();
      const int32_t* own = kInPanel ? a + row / kPanel * kPanel * Lines::kWords + row % kPanel
                                    : a + row * Lines::kWords;
      float* c = p.c + row * p.c_stride + column;
      if (width == kPanel && row + kKernelRows <= lines.count) {
        multiply_panel<kInPanel>(own, b, quarter, c, p.c_stride, block > 0);
        continue;
      }
      float edge[kKernelRows * kPanel];
      multiply_panel<kInPanel>(own, b, quarter, edge, kPanel, false);
      for (int64_t i = 0; i < kKernelRows && row + i < lines.count; ++i, c += p.c_stride) {
        block > 0 ? add_scaled(c, edge + i * kPanel, width, 1) : copy(c, edge + i * kPanel, width);
      }
    }
  }
}

inline void fixed_product(const FixedProduct& p, int32_t* scratch) {
  for (int64_t block = 0; block < p.a.blocks(); ++block) {
    p.a.step == 1 ? multiply_block<false>(p, block, scratch)
                  : multiply_block<true>(p, block, scratch);
  }
}

}  // namespace
}  // namespace clickmill::cpu
