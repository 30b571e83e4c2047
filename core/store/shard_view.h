#pragma once

#include <span>

#include "core/base/keys.h"
#include "core/store/extents.h"

namespace clickmill {

// The keys and rows of a saved shard, where they are mapped. A row is a vector, then a weight.
class ShardView {
 public:
  ShardView(const Checkpoint& checkpoint, int shard);

  // `keys` are in order.
  static pb::Extent write(ExtentWriter& file, std::span<const Key> keys,
                          std::span<const float> rows);

  std::span<const Key> keys() const { return keys_; }
  const float* row(size_t index) const { return rows_ + index * width_; }
  // Null if the key has no row.
  const float* find(Key key) const;

 private:
  std::span<const Key> keys_;
  const float* rows_;
  size_t width_;
};

}  // namespace clickmill
