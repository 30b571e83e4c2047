// What every kernel shares. A kernel is a plain struct of pointers and sizes whose body is an
// ordinary function, so that a GPU thread or a host loop can run it.
//
// Most have threads(), and a call operator that takes a thread's number. One whose threads work
// together has blocks(), kPhases and run(); a block's threads all end a phase before the next.
#pragma once

#include <bit>
#include <cstdint>

#include "compute/functions.h"

#ifdef __CUDA_ARCH__
#define CLICKMILL_UNROLL(count) _Pragma(CLICKMILL_TEXT(unroll count))
#define CLICKMILL_TEXT(words) #words
#else
#define CLICKMILL_UNROLL(count)
#endif

namespace clickmill::cuda {

inline constexpr int kBlockThreads = 512;

// Indices are 32 bits, which a GPU works with at twice the speed. The margin is for the threads
// that fill up the last block.
inline constexpr int64_t kMostElements = (int64_t{1} << 31) - (1 << 20);

CLICKMILL_MATHS int groups_of(int size, int count) { return (count + size - 1) / size; }
CLICKMILL_MATHS int least(int a, int b) { return a < b ? a : b; }

// Division by a multiplication and a shift (Granlund and Montgomery), of numbers from 0 to 2^31.
class Divisor {
 public:
  Divisor() = default;
  explicit Divisor(int value)
      : value_(value),
        shift_(std::bit_width(static_cast<uint32_t>(value - 1))),
        magic_((((uint64_t{1} << shift_) - value) << 32) / value + 1) {}

  CLICKMILL_MATHS int quotient(int n) const {
    const auto bits = static_cast<uint32_t>(n);
    return static_cast<int>((static_cast<uint32_t>(uint64_t{bits} * magic_ >> 32) + bits) >>
                            shift_);
  }
  CLICKMILL_MATHS int remainder(int n) const { return n - quotient(n) * value_; }

 private:
  int value_ = 1;
  uint32_t shift_ = 0;
  uint32_t magic_ = 1;
};

// A thread's share of an element-wise kernel: `count` elements, up to kMost, `step` apart. Several,
// so that their loads are in flight together; and apart, so that a warp's loads are neighbours.
struct Elements {
  static constexpr int kMost = 4;

  int first;
  int step;
  int count;

  CLICKMILL_MATHS int operator[](int i) const { return first + i * step; }
};

struct ThreadPosition {
  int phase;
  int block;
  int thread;     // Within the block.
  float* shared;  // A float for each thread of the block.
};

template <class Kernel>
concept Cooperative = requires {
  Kernel::kPhases;
};

template <class Kernel>
inline constexpr int kPhasesOf = 1;
template <Cooperative Kernel>
inline constexpr int kPhasesOf<Kernel> = Kernel::kPhases;

template <class Kernel>
int blocks_of(const Kernel& kernel) {
  if constexpr (Cooperative<Kernel>) {
    return kernel.blocks();
  } else {
    return groups_of(kBlockThreads, kernel.threads());
  }
}

template <class Kernel>
CLICKMILL_MATHS void run_at(const Kernel& kernel, const ThreadPosition& position) {
  if constexpr (Cooperative<Kernel>) {
    kernel.run(position);
  } else {
    const int thread = position.block * kBlockThreads + position.thread;
    if (thread < kernel.threads()) kernel(thread);
  }
}

}  // namespace clickmill::cuda
