#include "store/shard_view.h"

#include <algorithm>
#include <cmath>

#include "base/bytes.h"

namespace clickmill {

ShardView::ShardView(const Checkpoint& checkpoint, const pb::SavedShard& saved)
    : byte_rows_(saved.byte_rows()),
      dim_(checkpoint.dim(static_cast<int>(saved.table()))),
      row_bytes_(byte_rows_ ? byte_row_size(dim_) : (dim_ + 1) * sizeof(float)) {
  const char* bytes =
      checkpoint.read<char>(saved.weights(), saved.rows() * (sizeof(Key) + row_bytes_)).data();
  keys_ = {reinterpret_cast<const Key*>(bytes), saved.rows()};
  rows_ = bytes + keys_.size_bytes();
  per_key_ = static_cast<double>(keys_.size()) * 0x1p-64 * kShards;
}

// Interpolation search: keys are evenly spread, so a key's value says nearly where it is. A second
// guess from the key found there lands within a few entries.
int64_t ShardView::first_guess(Key key) const {
  const auto within_shard = static_cast<int64_t>(key << kShardBits >> kShardBits);
  const int64_t at = std::min(static_cast<int64_t>(static_cast<double>(within_shard) * per_key_),
                              std::ssize(keys_) - 1);
  if (at >= 0) __builtin_prefetch(&keys_[at]);
  return at;
}

int64_t ShardView::second_guess(Key key, int64_t first) const {
  if (keys_.empty()) return 0;
  const auto gap = static_cast<double>(static_cast<int64_t>(key - keys_[first]));
  const int64_t at =
      std::clamp<int64_t>(first + static_cast<int64_t>(gap * per_key_), 0, std::ssize(keys_) - 1);
  __builtin_prefetch(&keys_[std::max<int64_t>(0, at - kWindow / 2)]);
  __builtin_prefetch(&keys_[std::min(at + kWindow / 2, std::ssize(keys_) - 1)]);
  return at;
}

int64_t ShardView::find(Key key, int64_t guess) const {
  const int64_t count = std::ssize(keys_);
  if (count == 0) return -1;
  int64_t at = guess;
  if (count >= kWindow) {  // A walk from the guess would end in a mispredicted branch.
    at = std::clamp(guess - kWindow / 2, int64_t{0}, count - kWindow);
    for (int64_t step = kWindow / 2; step > 0; step /= 2)
      at += step & -static_cast<int64_t>(keys_[at + step] <= key);
  }
  while (at > 0 && keys_[at] > key) --at;
  while (at + 1 < count && keys_[at + 1] <= key) ++at;
  __builtin_prefetch(stored(at));
  __builtin_prefetch(stored(at + 1) - 1);
  return keys_[at] == key ? at : -1;
}

void MappedTables::find_some(int table, const void* keys, size_t count, const float** rows) {
  const auto key = [&](size_t i) { return read_at<Key>(keys, i); };
  const ShardView* views[kKeysAtOnce];
  int64_t guesses[kKeysAtOnce];
  for (size_t i = 0; i < count; ++i) {
    views[i] = &shard(table, shard_of(key(i)));
    guesses[i] = views[i]->first_guess(key(i));
  }
  for (size_t i = 0; i < count; ++i) guesses[i] = views[i]->second_guess(key(i), guesses[i]);
  for (size_t i = 0; i < count; ++i) guesses[i] = views[i]->find(key(i), guesses[i]);
  const size_t width = checkpoint_->dim(table) + 1;
  widened_.resize(std::max(widened_.size(), kKeysAtOnce * width));
  for (size_t i = 0; i < count; ++i)
    rows[i] = guesses[i] < 0 ? nullptr : views[i]->row(guesses[i], &widened_[i * width]);
}

}  // namespace clickmill
