#include "ps/table.h"

#include <algorithm>
#include <array>

#include "core/base/bytes.h"
#include "core/base/error.h"
#include "core/base/hash.h"

namespace clickmill {
namespace {

// How many rows ahead memory is asked for: enough to cover its latency.
constexpr size_t kAhead = 16;

}  // namespace

Table::Table(const TableSpec& spec)
    : optimizer_(spec),

      width_(spec.dim + 1),
      row_bytes_(sizeof(Row) + (width_ + optimizer_.state_floats()) * sizeof(float)),
      min_count_(spec.settings.min_count),
      key_dropout_(min_count_ > 1 ? static_cast<float>(spec.settings.key_dropout) : 0),
      seed_(spec.seed),
      gradient_(width_) {}

Table::Row* Table::row_at(uint64_t number) const {
  const uint64_t at = number - 1;
  char* slab = slabs_[at >> kSlabBits].as<char>();
  return reinterpret_cast<Row*>(slab + (at & ((1 << kSlabBits) - 1)) * row_bytes_);
}

void Table::prefetch(const Row* row) const {
  const auto* bytes = reinterpret_cast<const char*>(row);
  for (size_t at = 0; at < row_bytes_; at += 64) __builtin_prefetch(bytes + at);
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
  index.insert(index.tag_of(key) | ++rows_);
  Row* row = row_at(rows_);
  row->key = key;
  return row;
}

Table::Row* Table::admit(Key key, uint32_t sightings) {
  if (sightings < min_count_) {
    auto& sketch = shards_[shard_of(key)].sketch;
    uint32_t* entry = sketch.find(key, [](uint32_t /*count*/) { return true; });
    if (entry == nullptr) {
      if (sightings > 0) sketch.insert(sketch.tag_of(key) | sightings);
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

Table::Row* Table::for_training(Key key, Row* row, uint8_t sightings, const Training& training) {
  // Even uncounted, a key may have been seen often enough, by a model with a higher minimum.
  if (row == nullptr) row = admit(key, training.count ? sightings : 0);
  if (row == nullptr || sightings == KeySet::kMostSightings) return row;  // As a rare key's are.
  const float draw = static_cast<float>(mix(key + hash_of(seed_, training.step)) >> 40) * 0x1p-24F;
  return draw * (key_dropout_ + static_cast<float>(row->updates) + 1) < key_dropout_ ? nullptr
                                                                                     : row;
}

// A lookup is two cache misses, one after the other: the index, then the row. So each key passes
// through three stages, kAhead keys apart.
void Table::lease(const void* keys, size_t count, const Training* training, uint8_t* found,
                  std::vector<Lease>& leases) {
  std::array<Row*, kAhead> likely{};
  for (size_t ahead = 0; ahead < count + 2 * kAhead; ++ahead) {
    if (ahead >= 2 * kAhead) {
      const size_t i = ahead - 2 * kAhead;
      const auto key = read_at<Key>(keys, i);
      Row* row = likely[i % kAhead];
      if (row == nullptr || row->key != key) row = find(key);
      if (training != nullptr) row = for_training(key, row, training->sightings[i], *training);
      found[i] = row != nullptr ? 1 : 0;
      if (row != nullptr) leases.push_back({row, row->updates});
    }
    if (const size_t i = ahead - kAhead; i < count) {
      const auto key = read_at<Key>(keys, i);
      Shard& shard = shards_[shard_of(key)];
      const uint64_t* entry = shard.index.find(key, [](uint64_t /*number*/) { return true; });
      likely[i % kAhead] = entry == nullptr ? nullptr : row_at(*entry & UINT32_MAX);
      entry == nullptr ? shard.sketch.prefetch(key) : prefetch(likely[i % kAhead]);
    }
    if (ahead < count) {
      const auto key = read_at<Key>(keys, ahead);
      shards_[shard_of(key)].index.prefetch(key);
    }
  }
}

void Table::read(std::span<const Lease> leases, void* values) const {
  for (size_t i = 0; i < leases.size(); ++i) {
    if (i + kAhead < leases.size()) prefetch(leases[i + kAhead].row);
    copy_floats(static_cast<char*>(values) + i * width_ * sizeof(float), values_of(leases[i].row),
                width_);
  }
}

void Table::update(std::span<const Lease> leases, const void* gradients, float rate_scale) {
  for (size_t i = 0; i < leases.size(); ++i) {
    if (i + kAhead < leases.size()) prefetch(leases[i + kAhead].row);
    copy_floats(gradient_.data(), static_cast<const char*>(gradients) + i * width_ * sizeof(float),
                width_);
    Row* row = leases[i].row;
    const uint32_t late = row->updates - leases[i].updates;
    if (row->updates < UINT32_MAX) ++row->updates;
    optimizer_.update(values_of(row), gradient_.data(), {late, row->updates, rate_scale});
  }
}

}  // namespace clickmill
