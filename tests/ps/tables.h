#pragma once

#include "ps/table.h"
#include "tests/support/files.h"

namespace clickmill {

struct Pulled {
  std::vector<uint8_t> found;
  std::vector<Table::Lease> leases;
  std::vector<float> values;
};

// With `occurrences` of 0 it only reads; otherwise it is a training pull.
inline Pulled pull(Table& table, const std::vector<Key>& keys, uint8_t occurrences = 0) {
  Pulled pulled{std::vector<uint8_t>(keys.size())};
  const std::vector<uint8_t> counts(keys.size(), occurrences);
  const Table::Training training{counts.data(), true, 1};
  pulled.values.resize(keys.size() * table.width());
  table.lease(keys.data(), keys.size(), occurrences > 0 ? std::optional(training) : std::nullopt,
              pulled.found.data(), pulled.values.data(), pulled.leases);
  pulled.values.resize(pulled.leases.size() * table.width());
  return pulled;
}

inline std::vector<Key> keys_from(uint64_t first, size_t count) {
  std::vector<Key> keys(count);
  for (Key& key : keys) key = hash_of(first++);
  return keys;
}

inline TableSpec spec_with(int dim, int min_count) {
  TableSpec spec{.dim = dim, .fields = 10, .seed = 1};
  spec.settings.min_count = min_count;
  spec.settings.key_dropout = 0;
  return spec;
}

inline Checkpoint saved_table(const Table& table, const TempDir& dir) {
  pb::Manifest manifest;
  manifest.mutable_signature()->add_tables()->set_dim(table.width() - 1);
  ExtentWriter file(dir / unique_suffix());
  for (const pb::SavedShard& shard : table.save({}, file)) *manifest.add_shards() = shard;
  return {dir.path(), manifest};
}

}  // namespace clickmill
