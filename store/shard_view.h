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
  ShardView(const Checkpoint& checkpoint, int shard);

  std::span<const Key> keys() const { return keys_; }
  const float* row(size_t index) const { return rows_ + index * width_; }
  // Null if the key has no row.
  const float* find(Key key) const;

 private:
  std::span<const Key> keys_;
  const float* rows_;
  size_t width_;
};

// A saved embedding table that is read in place from mapped files, and so takes no memory of its
// own.
class MappedTable {
 public:
  explicit MappedTable(std::shared_ptr<const Checkpoint> checkpoint)
      : checkpoint_(std::move(checkpoint)) {}

  const Checkpoint& checkpoint() const { return *checkpoint_; }
  int dim() const { return static_cast<int>(checkpoint_->manifest().dim()); }

  // Null if the key has no row. A shard's checksum is verified when it is first read.
  const float* find(Key key) { return shard(shard_of(key)).find(key); }
  const ShardView& shard(int index) {
    if (!shards_[index]) shards_[index].emplace(*checkpoint_, index);
    return *shards_[index];
  }
  // Verifies shards [first, end) now, and leaves none of them resident. A copy of this table need
  // not verify them again.
  void verify(int first = 0, int end = kShards) {
    for (int index = first; index < end; ++index) {
      shard(index);
      checkpoint_->release(index);
    }
  }

 private:
  std::shared_ptr<const Checkpoint> checkpoint_;
  std::vector<std::optional<ShardView>> shards_{kShards};
};

}  // namespace clickmill
