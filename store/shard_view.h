#pragma once

#include <memory>
#include <optional>
#include <span>

#include "base/keys.h"
#include "store/extents.h"

namespace clickmill {

// The keys and rows of one saved shard, read in place from the mapped file. A row is an embedding
// followed by its linear weight.
class ShardView {
 public:
  ShardView(const Checkpoint& checkpoint, const pb::SavedShard& saved);

  std::span<const Key> keys() const { return keys_; }
  const float* row(size_t index) const { return rows_ + index * width_; }
  // Null if the key has no row.
  const float* find(Key key) const;

 private:
  std::span<const Key> keys_;
  const float* rows_;
  size_t width_;
};

// A saved model's embedding tables. They are read in place from mapped files, and so take no memory
// of their own.
class MappedTables {
 public:
  explicit MappedTables(std::shared_ptr<const Checkpoint> checkpoint)
      : checkpoint_(std::move(checkpoint)), shards_(checkpoint_->manifest().shards_size()) {}

  const Checkpoint& checkpoint() const { return *checkpoint_; }

  // Null if the key has no row. A shard's checksum is verified when it is first read.
  const float* find(int table, Key key) { return shard(table, shard_of(key)).find(key); }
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
  const ShardView& shard(int table, int index) {
    std::optional<ShardView>& view = shards_[table * kShards + index];
    if (!view) view.emplace(*checkpoint_, checkpoint_->shard(table, index));
    return *view;
  }

  std::shared_ptr<const Checkpoint> checkpoint_;
  std::vector<std::optional<ShardView>> shards_;
};

}  // namespace clickmill
