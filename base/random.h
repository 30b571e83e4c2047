#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <utility>
#include <vector>

#include "base/hash.h"

namespace clickmill {

// SplitMix64. Unlike the distributions of <random>, it draws the same numbers with every standard
// library, and it costs nothing to seed one for a single table row.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t bits() { return hash_of(state_++); }
  uint64_t below(uint64_t limit) { return (static_cast<__uint128_t>(bits()) * limit) >> 64; }
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }

  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  // Mean 0, variance 1 and bell-shaped (a sum of four uniforms), at a tenth of normal()'s cost.
  float bell() {
    const uint64_t x = bits();
    const auto sum = (x & 0xffff) + ((x >> 16) & 0xffff) + ((x >> 32) & 0xffff) + (x >> 48);
    return (static_cast<float>(sum) * 0x1p-16F - 2) * std::numbers::sqrt3_v<float>;
  }

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (size_t left = items.size(); left > 1; --left) {
      std::swap(items[left - 1], items[below(left)]);
    }
  }

 private:
  uint64_t state_;
};

}  // namespace clickmill
