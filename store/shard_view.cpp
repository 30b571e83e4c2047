#include "store/shard_view.h"

#include <algorithm>
#include <cmath>

#include "base/bytes.h"

namespace clickmill {

ShardView::ShardView(const Checkpoint& checkpoint, const pb::SavedShard& saved)
    : width_(checkpoint.dim(static_cast<int>(saved.table())) + 1) {
  const char* bytes =
      checkpoint.read<char>(saved.weights(), saved.rows() * (sizeof(Key) + width_ * sizeof(float)))
          .data();
  keys_ = {reinterpret_cast<const Key*>(bytes), saved.rows()};
  rows_ = reinterpret_cast<const float*>(bytes + keys_.size_bytes());
}

// Interpolation search: keys are evenly spread, so a key's value says nearly where it is. A second
// guess from the key found there lands within a few entries.
const float* ShardView::find(Key key) const {
  if (keys_.empty()) return nullptr;
  const auto count = std::ssize(keys_);
  const double per_key = static_cast<double>(count) * 0x1p-64 * kShards;
  auto at = static_cast<int64_t>(static_cast<double>(key << kShardBits >> kShardBits) * per_key);
  at = std::min(at, count - 1);
  const auto gap = static_cast<double>(static_cast<int64_t>(key - keys_[at]));
  at = std::clamp<int64_t>(at + static_cast<int64_t>(gap * per_key), 0, count - 1);
  while (at > 0 && keys_[at] > key) --at;
  while (at + 1 < count && keys_[at] < key) ++at;
  return keys_[at] == key ? row(at) : nullptr;
}

}  // namespace clickmill
