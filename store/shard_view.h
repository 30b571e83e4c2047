#pragma once

#include <memory>
#include <optional>
#include <span>

#include "base/keys.h"
#include "store/byte_rows.h"
#include "store/extents.h"

namespace clickmill {

// The keys and rows of one saved shard, read in place from the mapped file. A row is an embedding
// followed by its linear weight.
class ShardView {
 public:
  ShardView(const Checkpoint& checkpoint, const pb::SavedShard& saved);

  std::span<const Key> keys() const { return keys_; }
  // A serving model's row is widened into `spare`, which has room for one. Others need none.
  const float* row(size_t index, float* spare = nullptr) const {
    if (!byte_rows_) return reinterpret_cast<const float*>(stored(index));
    read_byte_row(stored(index), dim_, spare);
    return spare;
  }

  // A search has three steps, each of which prefetches what the next reads. A guess is a position.
  int64_t first_guess(Key key) const;
  int64_t second_guess(Key key, int64_t first) const;
  // The key's position, or -1 if it has no row.
  int64_t find(Key key, int64_t guess) const;

 private:
  static constexpr int64_t kWindow = 16;  // The keys around a guess that are searched first.

  const char* stored(size_t index) const { return rows_ + index * row_bytes_; }

  std::span<const Key> keys_;
  const char* rows_;
  bool byte_rows_;
  size_t dim_;
  size_t row_bytes_;
  double per_key_;  // How many positions apart two keys are, for each 1 that they differ by.
};

// A saved model's embedding tables. They are read in place from mapped files, and so take no memory
// of their own.
class MappedTables {
 public:
  explicit MappedTables(std::shared_ptr<const Checkpoint> checkpoint)
      : checkpoint_(std::move(checkpoint)), shards_(checkpoint_->manifest().shards_size()) {}

  const Checkpoint& checkpoint() const { return *checkpoint_; }

  // Calls use(i, row) for each of `count` keys, which may be unaligned. The row is null if the key
  // has none. A shard's checksum is verified when it is first read.
  template <class Use>
  void find(int table, const void* keys, size_t count, const Use& use) {
    for (size_t first = 0; first < count; first += kKeysAtOnce) {
      const size_t some = std::min(kKeysAtOnce, count - first);
      const float* rows[kKeysAtOnce];
      find_some(table, static_cast<const char*>(keys) + first * sizeof(Key), some, rows);
      for (size_t i = 0; i < some; ++i) use(first + i, rows[i]);
    }
  }
  // Verifies shards [first, end) of each table now, and leaves none of them resident. A copy of
  // this need not verify them again.
  void verify(int first = 0, int end = kShards) {
    for (int table = 0; table < checkpoint_->tables(); ++table) {
      for (int index = first; index < end; ++index) {
        shard(table, index);
        checkpoint_->release(checkpoint_->shard(table, index));
      }
    }
  }

 private:
  static constexpr size_t kKeysAtOnce = 64;  // So that their cache misses overlap.

  void find_some(int table, const void* keys, size_t count, const float** rows);
  const ShardView& shard(int table, int index) {
    std::optional<ShardView>& view = shards_[table * kShards + index];
    if (!view) view.emplace(*checkpoint_, checkpoint_->shard(table, index));
    return *view;
  }

  std::shared_ptr<const Checkpoint> checkpoint_;
  std::vector<std::optional<ShardView>> shards_;
  std::vector<float> widened_;  // Room for kKeysAtOnce rows.
};

}  // namespace clickmill
