#include "ps/table.h"

#include <algorithm>
#include <utility>

#include "core/base/bytes.h"
#include "core/base/error.h"
#include "core/base/hash.h"

namespace clickmill {
namespace {

// Memory is asked for a group ahead, and a whole group in one tight loop: a prefetch that misses
// the TLB holds the CPU up, unless others miss it at the same time.
constexpr size_t kGroup = RowOptimizer::kMostRows;

}  // namespace

Table::Table(const TableSpec& spec)
    : optimizer_(spec),

      width_(spec.dim + 1),
      row_bytes_(sizeof(Row) + (width_ + optimizer_.state_floats()) * sizeof(float)),
      min_count_(spec.settings.min_count),
      key_dropout_(min_count_ > 1 ? static_cast<float>(spec.settings.key_dropout) : 0),
      seed_(spec.seed) {}

Table::Row* Table::row_at(uint64_t number) const {
  const uint64_t at = number - 1;
  char* slab = slabs_[at >> kSlabBits].as<char>();
  return reinterpret_cast<Row*>(slab + (at & ((1 << kSlabBits) - 1)) * row_bytes_);
}

inline void Table::prefetch(const Row* row) const {
  const auto* bytes = reinterpret_cast<const char*>(row);
  __builtin_prefetch(bytes);
  if (row_bytes_ > 64) __builtin_prefetch(bytes + 64);
  __builtin_prefetch(bytes + row_bytes_ - 1);
}

Table::Row* Table::find(Key key) {
  const uint64_t* entry = shards_[shard_of(key)].index.find(
      key, [&](uint64_t number) { return row_at(number)->key == key; });
  return entry == nullptr ? nullptr : row_at(*entry & UINT32_MAX);
}

Table::Row* Table::add(Key key) {
  if (rows_ == UINT32_MAX) throw failure("a server thread holds 2^32 rows; use more servers");
  if (rows_ == slabs_.size() << kSlabBits) slabs_.emplace_back(row_bytes_ << kSlabBits);
  auto& index = shards_[shard_of(key)].index;
  index.insert(index.tag_of(key) | ++rows_, index_memory_);
  Row* row = row_at(rows_);
  row->key = key;
  return row;
}

Table::Row* Table::admit(Key key, uint32_t sightings) {
  if (sightings < min_count_) {
    auto& sketch = shards_[shard_of(key)].sketch;
    uint32_t* entry = sketch.find(key, [](uint32_t /*count*/) { return true; });
    if (entry == nullptr) {
      if (sightings > 0) sketch.insert(sketch.tag_of(key) | sightings, sketch_memory_);
      return nullptr;
    }
    if ((*entry & sketch.kValueMask) + sightings < min_count_) {
      *entry += sightings;
      return nullptr;
    }
  }
  Row* row = add(key);
  optimizer_.start_values(key, values_of(row));
  optimizer_.start_state(values_of(row));
  return row;
}

inline Table::Row* Table::for_training(Key key, Row* row, uint8_t sightings,
                                       const Training& training) {
  // Even uncounted, a key may have been seen often enough, by a model with a higher minimum.
  if (row == nullptr) row = admit(key, training.count ? sightings : 0);
  // A rare key has the most sightings, and is never withheld.
  if (row == nullptr || key_dropout_ == 0 || sightings == KeySet::kMostSightings) return row;
  const float draw = static_cast<float>(mix(key + training.step) >> 40) * 0x1p-24F;
  return draw * (key_dropout_ + static_cast<float>(row->updates) + 1) < key_dropout_ ? nullptr
                                                                                     : row;
}

void Table::guess_rows(const void* keys, size_t count, Row** likely) {
  uint32_t numbers[kGroup];
  for (size_t i = 0; i < count; ++i) {
    const auto key = read_at<Key>(keys, i);
    numbers[i] = shards_[shard_of(key)].index.guess(key);
  }
  for (size_t i = 0; i < count; ++i) {
    const auto key = read_at<Key>(keys, i);
    likely[i] = numbers[i] == 0 ? nullptr : row_at(numbers[i]);
    numbers[i] == 0 ? shards_[shard_of(key)].sketch.prefetch(key) : prefetch(likely[i]);
  }
}

// A lookup is two cache misses, one after the other: the index, then the row. So each group of keys
// passes through three stages.
void Table::lease(const void* keys, size_t count, std::optional<Training> training, uint8_t* found,
                  void* values, std::vector<Lease>& leases) {
  if (training) training->step = hash_of(seed_, training->step);
  const size_t width = width_;
  auto* next_values = static_cast<char*>(values);
  Row* likely[2 * kGroup];
  for (size_t ahead = 0; ahead < count + 2 * kGroup; ahead += kGroup) {
    for (size_t i = ahead; i < std::min(count, ahead + kGroup); ++i) {
      const auto key = read_at<Key>(keys, i);
      shards_[shard_of(key)].index.prefetch(key);
    }
    for (size_t i = ahead - 2 * kGroup; i < std::min(count, ahead - kGroup); ++i) {
      const auto key = read_at<Key>(keys, i);
      Row* row = likely[i % (2 * kGroup)];
      if (row == nullptr || row->key != key) row = find(key);
      if (training) row = for_training(key, row, training->sightings[i], *training);
      found[i] = row != nullptr ? 1 : 0;
      if (row == nullptr) continue;
      copy_floats(std::exchange(next_values, next_values + width * sizeof(float)), values_of(row),
                  width);
      Lease& lease = leases.emplace_back();
      lease.row = row;
      lease.updates = row->updates;
    }
    if (const size_t first = ahead - kGroup; first < count) {
      guess_rows(static_cast<const char*>(keys) + first * sizeof(Key),
                 std::min(kGroup, count - first), &likely[first % (2 * kGroup)]);
    }
  }
}

void Table::update(std::span<const Lease> leases, const void* gradients, float rate_scale) {
  RowOptimizer::Step steps[kGroup];
  for (size_t first = 0; first < leases.size(); first += kGroup) {
    const size_t count = std::min(kGroup, leases.size() - first);
    for (size_t i = first + kGroup; i < std::min(leases.size(), first + 2 * kGroup); ++i)
      prefetch(leases[i].row);
    for (size_t i = 0; i < count; ++i) {
      Row* row = leases[first + i].row;
      const uint32_t late = row->updates - leases[first + i].updates;
      if (row->updates < UINT32_MAX) ++row->updates;
      steps[i] = {values_of(row), late, row->updates};
    }
    optimizer_.update({steps, count},
                      static_cast<const char*>(gradients) + first * width_ * sizeof(float),
                      rate_scale);
  }
}

}  // namespace clickmill
