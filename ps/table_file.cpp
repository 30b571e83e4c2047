// Saves and loads a Table's shards. Only one shard is ever copied at a time.

#include <algorithm>
#include <numeric>

#include "base/bytes.h"
#include "ps/table.h"
#include "store/shard_view.h"

namespace clickmill {
namespace {

// A TagSet stores its entries nearly in order, so this insertion sort takes linear time.
template <class Entry, class Less>
void sort_nearly_sorted(std::vector<Entry>& entries, const Less& less) {
  for (size_t i = 1; i < entries.size(); ++i) {
    const Entry entry = entries[i];
    size_t at = i;
    for (; at > 0 && less(entry, entries[at - 1]); --at) entries[at] = entries[at - 1];
    entries[at] = entry;
  }
}

}  // namespace

std::vector<pb::SavedShard> Table::save(ShardRange shards, ExtentWriter& file) const {
  std::vector<pb::SavedShard> saved;
  std::vector<uint32_t> words;
  for (int shard = shards.first; shard < shards.end; ++shard)
    saved.push_back(save_shard(shard, file, words));
  return saved;
}

pb::SavedShard Table::save_shard(int shard, ExtentWriter& file,
                                 std::vector<uint32_t>& words) const {
  constexpr size_t kAhead = 16;
  const auto row_of = [&](uint64_t entry) { return rows_.at(static_cast<uint32_t>(entry)); };
  std::vector<uint64_t> entries = shards_[shard].index.entries();
  sort_nearly_sorted(entries, [&](uint64_t a, uint64_t b) {
    return (a ^ b) >> 32 != 0 ? a < b : row_of(a)->key < row_of(b)->key;
  });

  const size_t count = entries.size();
  const size_t state_words = 1 + optimizer_.state_floats();
  words.resize(count * (2 + width_ + state_words + 1));
  const std::span weights = std::span(words).first(count * (2 + width_));
  const std::span state = std::span(words).subspan(weights.size(), count * state_words);
  const std::span stamps = std::span(words).last(count);
  std::vector<float> floats(rows_.floats());
  for (size_t i = 0; i < count; ++i) {
    if (i + kAhead < count) rows_.prefetch(row_of(entries[i + kAhead]));
    Row* row = row_of(entries[i]);
    rows_.read(row, floats.size(), floats.data());
    require_finite(std::span(floats).first(width_));
    write_at(weights.data(), i, Key{row->key});
    copy_floats(&weights[2 * count + i * width_], floats.data(), width_);
    state[i * state_words] = row->updates;
    copy_floats(&state[i * state_words + 1], &floats[width_], state_words - 1);
    stamps[i] = row->stamp;
  }
  std::vector<uint32_t> sketch = shards_[shard].sketch.entries();
  sort_nearly_sorted(sketch, std::less());

  pb::SavedShard saved;
  saved.set_table(position_);
  saved.set_shard(shard);
  saved.set_rows(count);
  *saved.mutable_weights() = file.append(bytes_of(weights));
  *saved.mutable_state() = file.append(bytes_of(state));
  *saved.mutable_sketch() = file.append(bytes_of(sketch));
  *saved.mutable_stamps() = file.append(bytes_of(stamps));
  saved.set_clock(clock_);
  if (shard == 0) saved.mutable_job_starts()->Assign(job_starts_.begin(), job_starts_.end());
  return saved;
}

uint64_t Table::load(ShardRange shards, const Checkpoint& checkpoint, Loading how) {
  uint64_t rows = 0;
  uint64_t sketch = 0;
  for (int shard = shards.first; shard < shards.end; ++shard) {
    const pb::SavedShard& saved = checkpoint.shard(position_, shard);
    rows += saved.rows();
    sketch += saved.sketch().bytes() / sizeof(uint32_t);
    clock_ = std::max(clock_, saved.clock());
  }
  const auto& starts = checkpoint.shard(position_, 0).job_starts();
  job_starts_.assign(starts.begin(), starts.end());
  if (how.new_job) job_starts_.push_back(clock_ + 1);
  // table.expire_after cannot reach further back than this.
  if (job_starts_.size() > TableSettings::kMostIdleJobs + 1) job_starts_.erase(job_starts_.begin());

  const double share = budget_.share_that_fits(rows, sketch);
  checkpoint.expect_one_pass();
  uint64_t expired = 0;
  for (int shard = shards.first; shard < shards.end; ++shard) {
    load_sketch(shard, checkpoint, share);
    expired += load_rows(shard, checkpoint, how, share);
    checkpoint.release(checkpoint.shard(position_, shard), /*uncache=*/true);
  }
  return expired;
}

void Table::average_with(ShardRange shards, const Checkpoint& checkpoint) {
  for (int shard = shards.first; shard < shards.end; ++shard) {
    const ShardView view(checkpoint, checkpoint.shard(position_, shard));
    for (size_t i = 0; i < view.keys().size(); ++i) {
      Row* row = find(view.keys()[i]);
      if (row == nullptr) continue;
      rows_.read(row, rows_.floats(), unpacked_.data());
      for (size_t j = 0; j < width_; ++j) unpacked_[j] = (unpacked_[j] + view.row(i)[j]) / 2;
      rows_.write(unpacked_.data(), row);
    }
    checkpoint.release(checkpoint.shard(position_, shard));
  }
}

void Table::load_sketch(int shard, const Checkpoint& checkpoint, double share) {
  const pb::Extent& extent = checkpoint.shard(position_, shard).sketch();
  const auto entries = checkpoint.read<uint32_t>(extent, extent.bytes() / sizeof(uint32_t));
  auto& sketch = shards_[shard].sketch;
  sketch.reserve_while_empty(static_cast<size_t>(share * static_cast<double>(entries.size())),
                             sketch_memory_);
  for (const uint32_t entry : entries) {
    if (share < 1 && random_.uniform() >= share) continue;
    sketch.insert(entry, sketch_memory_);
    budget_.note_sketch(++sketch_size_);
  }
}

uint64_t Table::load_rows(int shard, const Checkpoint& checkpoint, Loading how, double share) {
  const pb::SavedShard& saved = checkpoint.shard(position_, shard);
  const ShardView view(checkpoint, saved);
  const size_t state_words = 1 + optimizer_.state_floats();
  const size_t saved_dim = checkpoint.dim(position_);
  const bool same_rows = saved_dim + 1 == width_;
  const auto state = same_rows && how.keep_state
                         ? checkpoint.read<uint32_t>(saved.state(), saved.rows() * state_words)
                         : std::span<const uint32_t>();
  const auto stamps = saved.has_stamps() ? checkpoint.read<uint32_t>(saved.stamps(), saved.rows())
                                         : std::span<const uint32_t>();
  const auto updates_of = [&](size_t i) { return state.empty() ? 0 : state[i * state_words]; };
  const auto stamp_of = [&](size_t i) { return stamps.empty() ? 0 : stamps[i]; };

  std::vector<uint32_t> kept(saved.rows());
  std::iota(kept.begin(), kept.end(), 0);
  const size_t idle_jobs = how.new_job ? settings_.expire_after : 0;
  if (idle_jobs > 0 && idle_jobs < job_starts_.size())
    std::erase_if(kept, [&](uint32_t i) {
      return stamp_of(i) < job_starts_.rbegin()[static_cast<ptrdiff_t>(idle_jobs)];
    });
  const uint64_t expired = saved.rows() - kept.size();
  if (const auto most = static_cast<size_t>(std::ceil(share * static_cast<double>(saved.rows())));
      most < kept.size()) {
    std::ranges::nth_element(kept, kept.begin() + static_cast<ptrdiff_t>(most), std::greater(),
                             [&](uint32_t i) { return usefulness(updates_of(i), stamp_of(i)); });
    evicted_ += kept.size() - most;
    kept.resize(most);
  }

  shards_[shard].index.reserve_while_empty(kept.size(), index_memory_);

  for (const uint32_t i : kept) {
    Row* row = add(view.keys()[i]);
    float* floats = rows_.narrow() ? unpacked_.data() : RowSlabs::floats_of(row);
    row->updates = updates_of(i);
    row->stamp = stamp_of(i);
    if (same_rows) {
      copy_floats(floats, view.row(i), width_);
    } else {
      optimizer_.start_values(row->key, floats);
      floats[width_ - 1] = view.row(i)[saved_dim];
    }
    if (state.empty()) {
      optimizer_.start_state(floats);
    } else {
      copy_floats(floats + width_, &state[i * state_words + 1], state_words - 1);
    }
    if (how.new_job && settings_.decay < 1)
      row->updates = optimizer_.decay(floats, row->updates, static_cast<float>(settings_.decay));
    if (rows_.narrow()) rows_.write(floats, row);
  }
  return expired;
}

}  // namespace clickmill
