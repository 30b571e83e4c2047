#include "ps/table.h"

#include <algorithm>
#include <utility>

#include "base/bytes.h"
#include "base/hash.h"

namespace clickmill {
namespace {

// Memory is prefetched one group of keys ahead, and a whole group in one tight loop: a prefetch
// that misses the TLB stalls the CPU, unless others miss it at the same time.
constexpr size_t kGroup = RowOptimizer::kMostRows;

bool holds(const Table::Lease& lease) {
  return static_cast<uint32_t>(lease.row->key) == lease.key_bits;
}

}  // namespace

Table::Table(const TableSpec& spec)
    : optimizer_(spec),
      settings_(spec.settings),
      width_(spec.dim + 1),
      position_(spec.position),
      counts_clicks_(spec.counts_clicks),
      key_dropout_(settings_.min_count > 1 ? static_cast<float>(settings_.key_dropout) : 0),
      seed_(spec.seed),
      rows_(spec.dim, optimizer_.state_floats(), settings_.bits == TableSettings::Bits::k16),
      budget_(spec.memory, rows_.row_bytes(), settings_.min_count > 1),
      random_(spec.seed),
      unpacked_(kGroup * rows_.floats()) {}

uint64_t* Table::find_entry(Key key) {
  return shards_[shard_of(key)].index.find(
      key, [&](uint64_t number) { return rows_.at(number)->key == key; });
}

Row* Table::find(Key key) {
  const uint64_t* entry = find_entry(key);
  return entry == nullptr ? nullptr : rows_.at(*entry);
}

// A row's update count, discounted by how long it has been idle. Idle time matters only relative to
// the age of the whole table, since most values keep their frequency for long.
float Table::usefulness(uint32_t updates, uint32_t stamp) const {
  return (static_cast<float>(updates) + 1) /
         (static_cast<float>(clock_ - stamp) + static_cast<float>(clock_) / 8 + 1);
}

// Evicts the least useful of a few random rows, which is nearly always in the table's less useful
// half, and needs no list or heap. The candidates were drawn last time, so they are in the cache.
uint32_t Table::evict() {
  const auto draw = [&] {
    for (uint32_t& number : candidates_) {
      number = 1 + random_.below(rows_.size());
      __builtin_prefetch(rows_.at(number));
    }
  };
  if (candidates_[0] == 0) draw();
  const uint32_t number = std::ranges::min(candidates_, {}, [&](uint32_t each) {
    return usefulness(rows_.at(each)->updates, rows_.at(each)->stamp);
  });
  draw();
  const Key key = rows_.at(number)->key;
  shards_[shard_of(key)].index.erase(find_entry(key));
  ++evicted_;
  return number;
}

Row* Table::add(Key key) {
  const uint32_t number = rows_.size() < budget_.most_rows() ? rows_.add() : evict();
  auto& index = shards_[shard_of(key)].index;
  index.insert(index.tag_of(key) | number, index_memory_);
  Row* row = rows_.at(number);
  *row = {key, 0, clock_};
  return row;
}

bool Table::seen_enough(Key key, uint32_t occurrences) {
  auto& sketch = shards_[shard_of(key)].sketch;
  uint32_t* entry = sketch.find(key, [](uint32_t /*count*/) { return true; });
  const uint32_t before = entry == nullptr ? 0 : *entry & sketch.kValueMask;
  const bool enough = std::cmp_greater_equal(before + occurrences, settings_.min_count);
  if (entry != nullptr && enough) {
    sketch.erase(entry);
    --sketch_size_;
  } else if (entry != nullptr) {
    *entry += occurrences;
  } else if (!enough && occurrences > 0) {
    // A full sketch forgets a random key, whose count then starts again.
    if (sketch_size_ >= budget_.most_sketch(rows_.size())) {
      if (!sketch.erase_near(key)) return false;
      --sketch_size_;
    }
    sketch.insert(sketch.tag_of(key) | occurrences, sketch_memory_);
    budget_.note_sketch(++sketch_size_);
  }
  return enough;
}

Row* Table::admit(Key key, uint32_t occurrences) {
  if (!seen_enough(key, occurrences)) return nullptr;
  Row* row = add(key);
  optimizer_.start_values(key, unpacked_.data());
  optimizer_.start_state(unpacked_.data());
  rows_.write(unpacked_.data(), row);
  return row;
}

void Table::preset(Key key, const float* embedding) {
  Row* row = find(key);
  if (row == nullptr) row = add(key);
  optimizer_.start_values(key, unpacked_.data());
  std::copy_n(embedding, width_ - 1, unpacked_.data());
  optimizer_.start_state(unpacked_.data());
  rows_.write(unpacked_.data(), row);
}

inline Row* Table::for_training(Key key, Row* row, uint8_t occurrences, const Training& training) {
  // Even without counting, a key may qualify by the counts of a model with a higher min_count.
  if (row == nullptr) row = admit(key, training.count ? occurrences : 0);
  // An OOV key has the most occurrences, and is never withheld.
  if (row == nullptr || key_dropout_ == 0 || occurrences == KeySet::kMostOccurrences) return row;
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
    likely[i] = numbers[i] == 0 ? nullptr : rows_.at(numbers[i]);
    numbers[i] == 0 ? shards_[shard_of(key)].sketch.prefetch(key) : rows_.prefetch(likely[i]);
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
      if (training) row = for_training(key, row, training->occurrences[i], *training);
      found[i] = row != nullptr ? 1 : 0;
      if (row == nullptr) continue;
      rows_.read(row, width, std::exchange(next_values, next_values + width * sizeof(float)));
      Lease& lease = leases.emplace_back();
      lease.row = row;
      lease.updates = row->updates;
      lease.key_bits = static_cast<uint32_t>(key);
    }
    if (const size_t first = ahead - kGroup; first < count) {
      guess_rows(static_cast<const char*>(keys) + first * sizeof(Key),
                 std::min(kGroup, count - first), &likely[first % (2 * kGroup)]);
    }
  }
}

void Table::start_epoch(uint32_t epochs_done) {
  const bool decays = epochs_done > 0 && settings_.optimizer != TableSettings::Optimizer::kFtrl;
  const auto kept = static_cast<float>(counts_clicks_ ? 0
                                       : decays       ? 1 - settings_.weight_decay.value_or(0)
                                                      : 1);
  for (uint32_t number = 1; kept < 1 && number <= rows_.size(); ++number) {
    Row* row = rows_.at(number);
    rows_.read(row, rows_.floats(), unpacked_.data());
    for (size_t i = 0; i < width_; ++i) unpacked_[i] *= kept;
    rows_.write(unpacked_.data(), row);
  }
}

void Table::update(std::span<const Lease> leases, const void* gradients, float rate_scale) {
  if (counts_clicks_) rate_scale = 1;
  const bool narrow = rows_.narrow();
  RowOptimizer::Step steps[kGroup];
  for (size_t first = 0; first < leases.size(); first += kGroup) {
    const size_t count = std::min(kGroup, leases.size() - first);
    for (size_t i = first + kGroup; i < std::min(leases.size(), first + 2 * kGroup); ++i)
      rows_.prefetch(leases[i].row);
    for (size_t i = 0; i < count; ++i) {
      const Lease& lease = leases[first + i];
      Row* row = lease.row;
      float* unpacked = &unpacked_[i * rows_.floats()];
      if (!holds(lease)) {
        // The row was evicted, so its gradient goes to scratch space.
        std::fill_n(unpacked, rows_.floats(), 1.0F);
        steps[i] = {unpacked, 0, 1};
        continue;
      }
      const uint32_t staleness = row->updates - lease.updates;
      if (row->updates < UINT32_MAX) ++row->updates;
      row->stamp = clock_;
      if (narrow) rows_.read(row, rows_.floats(), unpacked);
      steps[i] = {narrow ? unpacked : RowSlabs::floats_of(row), staleness, row->updates};
    }
    optimizer_.update({steps, count},
                      static_cast<const char*>(gradients) + first * width_ * sizeof(float),
                      rate_scale);
    for (size_t i = 0; narrow && i < count; ++i) {
      if (holds(leases[first + i])) rows_.write(steps[i].row, leases[first + i].row);
    }
  }
}

}  // namespace clickmill
