// A Table's shards to and from a checkpoint. Only one shard is ever copied at a time.

#include <algorithm>

#include "core/base/bytes.h"
#include "core/store/shard_view.h"
#include "ps/table.h"

namespace clickmill {

pb::SavedShard Table::save_shard(int shard, ExtentWriter& file) const {
  std::vector<std::pair<Key, Row*>> rows;
  for (const uint64_t entry : shards_[shard].index.entries()) {
    Row* row = row_at(entry & UINT32_MAX);
    rows.emplace_back(Key{row->key}, row);
  }
  std::ranges::sort(rows);

  const size_t state_floats = optimizer_.state_floats();
  std::vector<Key> keys;
  std::vector<float> values;
  std::vector<uint32_t> state(rows.size() * (1 + state_floats));
  for (const auto& [key, row] : rows) {
    uint32_t* own = &state[keys.size() * (1 + state_floats)];
    own[0] = row->updates;
    copy_floats(own + 1, values_of(row) + width_, state_floats);
    keys.push_back(key);
    values.insert(values.end(), values_of(row), values_of(row) + width_);
  }
  std::vector<uint32_t> sketch = shards_[shard].sketch.entries();
  std::ranges::sort(sketch);

  pb::SavedShard saved;
  saved.set_shard(shard);
  saved.set_rows(keys.size());
  *saved.mutable_weights() = ShardView::write(file, keys, values);
  *saved.mutable_state() = file.append(bytes_of(state));
  *saved.mutable_sketch() = file.append(bytes_of(sketch));
  return saved;
}

void Table::load_shard(int shard, const Checkpoint& checkpoint, bool keep_state) {
  const pb::SavedShard& saved = checkpoint.manifest().shards(shard);
  const ShardView view(checkpoint, shard);
  const size_t state_floats = optimizer_.state_floats();
  const size_t saved_dim = checkpoint.manifest().dim();
  const bool same_rows = saved_dim + 1 == width_;
  const bool same_state = same_rows && keep_state;
  const auto state =
      same_state ? checkpoint.read<uint32_t>(saved.state(), saved.rows() * (1 + state_floats))
                 : std::span<const uint32_t>();
  shards_[shard].index.reserve_while_empty(saved.rows(), index_memory_);
  for (size_t i = 0; i < saved.rows(); ++i) {
    Row* row = add(view.keys()[i]);
    if (same_rows) {
      copy_floats(values_of(row), view.row(i), width_);
    } else {
      optimizer_.start_values(row->key, values_of(row));
      values_of(row)[width_ - 1] = view.row(i)[saved_dim];
    }
    if (same_state) {
      const uint32_t* own = &state[i * (1 + state_floats)];
      row->updates = own[0];
      copy_floats(values_of(row) + width_, own + 1, state_floats);
    } else {
      optimizer_.start_state(values_of(row));
    }
  }

  const auto sketch =
      checkpoint.read<uint32_t>(saved.sketch(), saved.sketch().bytes() / sizeof(uint32_t));
  shards_[shard].sketch.reserve_while_empty(sketch.size(), sketch_memory_);
  for (const uint32_t entry : sketch) shards_[shard].sketch.insert(entry, sketch_memory_);
}

}  // namespace clickmill
