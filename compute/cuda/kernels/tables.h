// Gather, and the sums for each key that are its gradient.
//
// Those sums are in 64-bit fixed point. Whole numbers add up the same in any order, so atomic adds
// are repeatable, and nobody has to sort the cells by key. The unit is set from the batch's largest
// gradient: at 16,384 rows of 39 fields, it is at most 2^-41 of it.
#pragma once

#include "compute/cuda/kernels/grid.h"

namespace clickmill::cuda {

// The layout of op::Gather.
struct Cells {
  const int* index;
  const int* offsets;  // Null without lists.
  const int* summed;
  int rows;
  int fields;
  int dim;

  CLICKMILL_MATHS int size() const { return rows * fields * dim; }

  // Calls visit(element of the table, its share) for what makes up an element of [B, F, k].
  template <class Visit>
  CLICKMILL_MATHS void for_each_item(int element, const Visit& visit) const {
    const int vector = element / dim;
    const int cell = vector % fields * rows + vector / fields;
    const int first = offsets != nullptr ? offsets[cell] : cell;
    const int last = offsets != nullptr ? offsets[cell + 1] : cell + 1;
    const bool whole = last - first == 1 || summed[vector % fields] != 0;
    const float share = whole ? 1 : 1 / static_cast<float>(last - first);
    for (int item = first; item < last; ++item) visit(index[item] * dim + element % dim, share);
  }
};

struct GatherKernel {
  Cells cells;
  const float* table;
  float* out;

  CLICKMILL_MATHS int threads() const { return cells.size(); }
  CLICKMILL_MATHS void operator()(int thread) const {
    float total = 0;
    cells.for_each_item(thread, [&](int at, float share) { total += share * table[at]; });
    out[thread] = total;
  }
};

struct KeySums {
  using Word = unsigned long long;  // The type that atomicAdd takes.

  Word* words;
  const int* keys;       // How many this batch has.
  const float* largest;  // The largest magnitude among the terms.
  int dim;
  int most_keys;
  int headroom;  // The bits of the most whole terms that a sum can have.

  CLICKMILL_MATHS int size() const { return *keys * dim; }
  CLICKMILL_MATHS int fraction_bits() const {
    const int above_largest = static_cast<int>(__builtin_bit_cast(uint32_t, *largest) >> 23) - 126;
    return 62 - headroom - above_largest;
  }
  // `scaled` is a term times 2 to the power of fraction_bits().
  CLICKMILL_MATHS void add(int at, float scaled) const {
    const auto term = static_cast<Word>(llrintf(scaled));
#ifdef __CUDA_ARCH__
    atomicAdd(words + at, term);
#else
    words[at] += term;
#endif
  }
};

struct ClearSumsKernel {
  KeySums sums;

  CLICKMILL_MATHS int threads() const { return sums.most_keys * sums.dim; }
  CLICKMILL_MATHS void operator()(int thread) const {
    if (thread < sums.size()) sums.words[thread] = 0;
  }
};

struct AddToSumsKernel {
  KeySums sums;
  Cells cells;
  const float* dy;

  CLICKMILL_MATHS int threads() const { return cells.size(); }
  CLICKMILL_MATHS void operator()(int thread) const {
    // Padding has no gradient, and would all queue for one key.
    if (dy[thread] == 0 || !std::isfinite(*sums.largest)) return;
    const float scaled = ldexpf(dy[thread], sums.fraction_bits());
    cells.for_each_item(thread, [&](int at, float share) { sums.add(at, share * scaled); });
  }
};

struct ReadSumsKernel {
  KeySums sums;
  float* out;
  const float* earlier = nullptr;  // Sums to add these to.

  CLICKMILL_MATHS int threads() const { return sums.most_keys * sums.dim; }
  CLICKMILL_MATHS void operator()(int thread) const {
    if (thread >= sums.size()) return;
    const auto sum = static_cast<float>(static_cast<int64_t>(sums.words[thread]));
    // A run that has diverged must not look healthy.
    out[thread] = std::isfinite(*sums.largest) ? ldexpf(sum, -sums.fraction_bits()) : *sums.largest;
    if (earlier != nullptr) out[thread] += earlier[thread];
  }
};

}  // namespace clickmill::cuda
