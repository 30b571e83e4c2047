// How a table row starts, is withheld and is updated. Servers and a GPU's row cache both follow
// these rules, which are constexpr so that CUDA can compile them too.
#pragma once

#include <cmath>
#include <cstdint>

#include "base/keys.h"
#include "base/random.h"

namespace clickmill {

struct RowRules {
  int dim = 0;
  uint64_t seed = 0;
  uint32_t min_count = 1;
  float key_dropout = 0;
  float start_deviation = 0;
  float rate = 0;         // Of the embedding.
  float linear_rate = 0;  // Of the linear weight.
  float l2 = 0;

  // Writes the embedding, and then the linear weight.
  constexpr void start_values(Key key, float* row) const {
    Random random(hash_of(seed, key));
    for (int i = 0; i < dim; ++i) row[i] = start_deviation * random.bell();
    row[dim] = 0;
  }

  // Key dropout: whether a key with a row takes its field's OOV row in this batch all the same.
  // One that the batch holds very often never does, and an OOV key counts as such.
  constexpr bool withholds(Key key, uint32_t occurrences, uint32_t updates, uint64_t draws) const {
    if (key_dropout == 0 || occurrences >= KeySet::kMostOccurrences) return false;
    const float draw = static_cast<float>(mix(key + draws) >> 40) * 0x1p-24F;
    return draw * (key_dropout + static_cast<float>(updates) + 1) < key_dropout;
  }
  // The `draws` of a batch.
  constexpr uint64_t draws_for(uint64_t batch_seed) const { return hash_of(seed, batch_seed); }

  // A linear weight needs all the steps it gets, and so its rate falls only half as far.
  static constexpr float linear_scale(float scale) { return (1 + scale) / 2; }

  static constexpr float kFirstSum = 1;
  // What Adagrad multiplies a gradient by. `drag` damps a stale gradient, and is 0 for a fresh one.
  template <class T>
  static constexpr T adagrad_factor(T step_rate, T sum, T drag) {
    return -step_rate / (std::sqrt(sum) + step_rate * drag);
  }
};

}  // namespace clickmill
