#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/keys.h"
#include "base/random.h"
#include "ps/row_optimizer.h"
#include "ps/row_slabs.h"
#include "ps/sharding.h"
#include "ps/table_budget.h"
#include "ps/tag_set.h"
#include "store/extents.h"

namespace clickmill {

// One embedding table, for a range of the shards: each admitted key has its own row, with no
// collisions. At the memory budget, a new row evicts one of the least useful. One thread at a time
// may use it.
class Table {
 public:
  // A row as a pull saw it. With this, the push needs no second lookup, and can tell its staleness
  // and whether the row has meanwhile been evicted and given to another key.
  struct Lease {
    Row* row;
    uint32_t updates;
    uint32_t key_bits;
  };

  explicit Table(const TableSpec& spec);

  // The floats of a row that are sent to workers: the embedding, then the linear weight.
  size_t width() const { return width_; }
  // How many rows were evicted to stay within the memory budget.
  uint64_t evicted() const { return evicted_; }

  // What a training pull adds to a read.
  struct Training {
    const uint8_t* occurrences;  // As in KeySet.
    bool count;                  // Whether the occurrences are new, and count for min_count.
    uint64_t step;               // Seeds key dropout.
  };

  // Looks up keys, and sets found[i] for each. For each key found, it appends a lease to `leases`
  // and the row's width() floats to `values`. The arrays may be unaligned.
  //
  // In training, a key first gets a row if it has now occurred min_count times. A row with few
  // updates is at times withheld (key dropout), so that the model leans less on it, and the
  // out-of-vocabulary row learns to stand for unseen values.
  void lease(const void* keys, size_t count, std::optional<Training> training, uint8_t* found,
             void* values, std::vector<Lease>& leases);
  // The clock counts pushes, and tells how long a row has been idle.
  void advance_clock() { clock_ += clock_ < UINT32_MAX - 1 ? 1 : 0; }
  // Applies a push, or part of one. `gradients` is laid out like the `values` of lease().
  void update(std::span<const Lease> leases, const void* gradients, float rate_scale = 1);

  // Gives a key a new row, with this embedding.
  void preset(Key key, const float* embedding);

  // Applies the weight decay. Click counts start again from 0, or they would show each row its own
  // label.
  void start_epoch(uint32_t epochs_done);
  // Moves each row half way to its value in the checkpoint, if that has it.
  void average_with(ShardRange shards, const Checkpoint& checkpoint);

  std::vector<pb::SavedShard> save(ShardRange shards, ExtentWriter& file) const;

  struct Loading {
    bool keep_state = true;
    bool new_job = false;  // A warm start: Adagrad sums decay, and idle rows expire.
  };
  // The table must be empty. From a model with another embedding size, only the linear weights are
  // loaded. Returns how many rows expired.
  uint64_t load(ShardRange shards, const Checkpoint& checkpoint, Loading how);

 private:
  struct Shard {
    TagSet<uint64_t, 32> index;  // Values are row numbers.
    // Counts keys that have no row, in 4 bytes each. Two of a billion keys share a 37-bit tag under
    // 1% of the time, which only admits one of them early.
    TagSet<uint32_t, 5> sketch;
  };

  void guess_rows(const void* keys, size_t count, Row** likely);
  uint64_t* find_entry(Key key);
  Row* find(Key key);
  Row* add(Key key);
  uint32_t evict();
  float usefulness(uint32_t updates, uint32_t stamp) const;
  bool seen_enough(Key key, uint32_t occurrences);
  Row* admit(Key key, uint32_t occurrences);
  Row* for_training(Key key, Row* row, uint8_t occurrences, const Training& training);
  pb::SavedShard save_shard(int shard, ExtentWriter& file, std::vector<uint32_t>& words) const;
  void load_sketch(int shard, const Checkpoint& checkpoint, double share);
  uint64_t load_rows(int shard, const Checkpoint& checkpoint, Loading how, double share);

  RowOptimizer optimizer_;
  TableSettings settings_;
  size_t width_;
  int position_;
  bool counts_clicks_;
  float key_dropout_;
  uint64_t seed_;
  std::vector<Shard> shards_ = std::vector<Shard>(kShards);
  RowSlabs rows_;
  TableBudget budget_;
  uint64_t sketch_size_ = 0;
  uint64_t evicted_ = 0;
  uint32_t clock_ = 0;
  std::vector<uint32_t> job_starts_;      // The clock when each job after the first began.
  std::array<uint32_t, 8> candidates_{};  // Random candidates for the next eviction.
  Random random_;
  std::vector<float> unpacked_;  // Room for a group of rows.
  PageArena index_memory_;
  PageArena sketch_memory_;
};

}  // namespace clickmill
