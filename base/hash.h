// Saved models hold keys made by these functions, so their results must never change.
#pragma once

#include <cstdint>
#include <string_view>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace clickmill {

// The SplitMix64 finalizer: a bijection in which every input bit reaches every output bit.
constexpr uint64_t mix(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

template <class... Rest>
constexpr uint64_t hash_of(uint64_t first, Rest... rest) {
  constexpr uint64_t kGolden = 0x9e3779b97f4a7c15;
  uint64_t state = mix(first + kGolden);
  ((state = mix(state + kGolden * (static_cast<uint64_t>(rest) + 1))), ...);
  return state;
}

inline uint64_t hash_bytes(std::string_view bytes, uint64_t seed = 0) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace clickmill
