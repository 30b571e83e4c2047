#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/base/keys.h"
#include "core/base/pages.h"
#include "core/store/extents.h"
#include "ps/row_optimizer.h"
#include "ps/tag_set.h"

namespace clickmill {

// Embedding rows by key, with no collisions, for any subset of the shards. Rows lie in slabs and
// never move. One thread at a time may use it.
class Table {
 public:
  struct Row {
    Key key;
    uint32_t updates;
    // The values and the optimizer's state follow.
  } __attribute__((packed, aligned(4)));

  // A row as a pull saw it. Its push needs no second lookup, and can tell how late it is.
  struct Lease {
    Row* row;
    uint32_t updates;
  };

  explicit Table(const TableSpec& spec);

  // The floats of a row that travel: the vector, then the first-order weight.
  size_t width() const { return width_; }

  // What a training pull adds to a read.
  struct Training {
    const uint8_t* sightings;  // As in KeySet.
    bool count;                // Whether they are new, and count towards a row.
    uint64_t step;             // Seeds key dropout.
  };

  // Sets found[i] for each key. For each one found it appends a lease, and puts width() floats in
  // that place of `values`. The arrays may be unaligned.
  //
  // In training, a key first gets a row if it has now been seen often enough. A young row is at
  // times withheld, so that the model leans less on it, and the rare row learns to stand for unseen
  // values.
  void lease(const void* keys, size_t count, std::optional<Training> training, uint8_t* found,
             void* values, std::vector<Lease>& leases);
  // `gradients` is laid out as those values were.
  void update(std::span<const Lease> leases, const void* gradients, float rate_scale = 1);

  pb::SavedShard save_shard(int shard, ExtentWriter& file) const;
  // The shard must be empty. A model with other vectors gives only its first-order weights.
  void load_shard(int shard, const Checkpoint& checkpoint, bool keep_state = true);

 private:
  static constexpr int kSlabBits = 19;  // So that a slab is whole huge pages.

  struct Shard {
    TagSet<uint64_t, 32> index;  // Values are row numbers, from 1.
    // Counts keys that have no row, in 4 bytes each. Two of a billion keys share a 37-bit tag under
    // 1% of the time, which only admits one of them early.
    TagSet<uint32_t, 5> sketch;
  };

  static float* values_of(Row* row) { return reinterpret_cast<float*>(row + 1); }
  Row* row_at(uint64_t number) const;
  void prefetch(const Row* row) const;
  void guess_rows(const void* keys, size_t count, Row** likely);
  Row* find(Key key);
  Row* add(Key key);
  Row* admit(Key key, uint32_t sightings);
  Row* for_training(Key key, Row* row, uint8_t sightings, const Training& training);

  RowOptimizer optimizer_;

  size_t width_;
  size_t row_bytes_;
  uint32_t min_count_;
  float key_dropout_;
  uint64_t seed_;
  std::vector<Shard> shards_ = std::vector<Shard>(kShards);
  std::vector<Pages> slabs_;
  uint64_t rows_ = 0;
  PageCutter index_memory_;
  PageCutter sketch_memory_;
};

}  // namespace clickmill
