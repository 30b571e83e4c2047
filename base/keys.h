#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/bytes.h"

namespace clickmill {

// Identifies one row of an embedding table: a hash of a feature and a value.
using Key = uint64_t;

// Keys fall into a fixed number of virtual shards, so that nothing in a model depends on how many
// servers trained it.
inline constexpr int kShardBits = 10;
inline constexpr int kShards = 1 << kShardBits;

constexpr int shard_of(Key key) { return static_cast<int>(key >> (64 - kShardBits)); }

// The distinct keys that one batch looks up in one table, field by field. Each field's first key is
// its out-of-vocabulary (OOV) key, whose row stands in for the field's keys that have no row of
// their own. A field that shares the rows of the one before it has no keys: that one has them all.
struct KeySet {
  static constexpr uint8_t kMostOccurrences = 255;

  std::vector<Key> keys;
  std::vector<uint8_t> occurrences;   // How often the batch holds each key, capped.
  std::vector<int32_t> field_starts;  // Field f has keys [field_starts[f], field_starts[f + 1]).

  int fields() const { return static_cast<int>(field_starts.size()) - 1; }
};

// A table row, or its gradient, for each key of a KeySet.
struct KeyRows {
  std::vector<float> embeddings;      // [keys, dim]
  std::vector<float> linear_weights;  // [keys]
  std::vector<uint8_t> found;         // Of rows that were read: 0 for a key that took its OOV row.

  void resize(size_t keys, int dim) {
    embeddings.resize(keys * dim);
    linear_weights.resize(keys);
  }

  // On the wire and on disk, a row is its embedding followed by its linear weight. `packed` may be
  // unaligned.
  void set(size_t key, int dim, const void* packed) {
    copy_floats(embeddings.data() + key * dim, packed, dim);
    linear_weights[key] = read_at<float>(packed, dim);
  }
  void get(size_t key, int dim, void* packed) const {
    copy_floats(packed, embeddings.data() + key * dim, dim);
    write_at(packed, dim, linear_weights[key]);
  }
};

}  // namespace clickmill
