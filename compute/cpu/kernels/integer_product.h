// Matrix products on integers. A CPU multiplies about twice as many int16 numbers as floats in the
// same time, and with VNNI twice as many bytes again.
#pragma once

#include "compute/cpu/kernels/integer_packing.h"

namespace clickmill::cpu {
namespace {

inline constexpr int kKernelRows = kFusedSums ? 8 : 4;

// How many of a kernel's rows take Winograd's form, which gives the same sums. AMD's cores add on
// other ports than they multiply on, so there a mix keeps all of them busy.
inline constexpr int kPlainForm = kFusedSums ? 0 : kKernelRows;
[[maybe_unused]] inline constexpr int kMixedForm = 5;
inline constexpr int kByteForm = kFusedSums ? -1 : kKernelRows;

// kKernelRows lines of A, which are packed one by one or are in a panel, times a panel of B.
template <bool kInPanel, int kForm>
__attribute__((noinline)) void multiply_panel(const int32_t* a, const int32_t* b, int64_t quarter,
                                              float* c, int64_t stride, bool add) {
  using W = Words<kWidest>;
  constexpr bool kBytes = kForm < 0;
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
        if (kBytes) {
          sum.add_byte_products(a_first, b_first);
        } else if (row < kForm) {
          sum.add_products(a_first.plus_halves(b_second), a_second.plus_halves(b_first));
        } else {
          sum.add_products(a_first, b_first);
          sum.add_products(a_second, b_second);
        }
      }
    }
  }
#pragma GCC unroll 16
  for (int i = 0; i < 2 * kKernelRows; ++i) {
    const int32_t* end_a = a + i / 2 * kLine + scale_word(kBytes) * kWord;
    const int32_t* end_b = b + i % 2 * kWidest + scale_word(kBytes) * kPanel;
    auto sum = sums[i / 2][i % 2].raw;
    if (i / 2 < kForm) sum = hn::Sub(sum, W::all(end_a[kWord]).raw);
    if (i / 2 < kForm || kBytes) sum = hn::Sub(sum, W::load(end_b + kPanel).raw);
    const Wide steps =
        Wide(__builtin_bit_cast(float, *end_a)) * Wide(hn::BitCast(Wide::kTag, W::load(end_b).raw));
    float* to = c + i / 2 * stride + i % 2 * kWidest;
    multiply_add(Wide(hn::ConvertTo(Wide::kTag, sum)), steps, add ? Wide::load(to) : Wide(0))
        .store(to);
  }
}

template <bool kInPanel>
auto* panel_kernel(bool bytes) {
#ifdef __AVX512VNNI__
  if (!bytes && __builtin_cpu_is("amd")) return multiply_panel<kInPanel, kMixedForm>;
#endif
  return bytes ? multiply_panel<kInPanel, kByteForm> : multiply_panel<kInPanel, kPlainForm>;
}

// Prefetches runs of memory a few cache lines at a time, so that they arrive during other work.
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
void multiply_block(const IntegerProduct& p, int64_t block, int32_t* a) {
  const Lines lines = p.a.block(block);
  const bool bytes = kFusedSums && p.bytes;
  const bool add = p.add || block > 0;
  auto* const multiply = panel_kernel<kInPanel>(bytes);
  const Packing packing = bytes ? Packing::kBytesOfA : Packing::kHalves;
  if constexpr (kInPanel) {
    pack_panels(lines, packing, a);
  } else {
    for (int64_t i = 0; i < lines.count; ++i) {
      const float* numbers = lines.numbers + i * lines.stride;
      for (int64_t k = 0; k < lines.length; k += 16)
        __builtin_prefetch(numbers + 2 * lines.stride + k);
      pack_line(lines, i, packing, a + i * Lines::kWords);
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
                      1, 4 * kPanel * (scale_word(bytes) + 2), 0, groups);
    for (int64_t row = 0; row < lines.count; row += kKernelRows) {
      next_a.turn();
      next_b.turn();
      const int32_t* own = kInPanel ? a + row / kPanel * kPanel * Lines::kWords + row % kPanel
                                    : a + row * Lines::kWords;
      float* c = p.c + row * p.c_stride + column;
      if (width == kPanel && row + kKernelRows <= lines.count) {
        multiply(own, b, quarter, c, p.c_stride, add);
        continue;
      }
      float edge[kKernelRows * kPanel];
      multiply(own, b, quarter, edge, kPanel, false);
      for (int64_t i = 0; i < kKernelRows && row + i < lines.count; ++i, c += p.c_stride) {
        add ? add_scaled(c, edge + i * kPanel, width, 1) : copy(c, edge + i * kPanel, width);
      }
    }
  }
}

inline void integer_product(const IntegerProduct& p, int32_t* scratch) {
  for (int64_t block = 0; block < p.a.blocks(); ++block) {
    p.a.step == 1 ? multiply_block<false>(p, block, scratch)
                  : multiply_block<true>(p, block, scratch);
  }
}

}  // namespace
}  // namespace clickmill::cpu
