#include "data/schema/frequencies.h"

#include <map>

#include <absl/container/flat_hash_map.h>

#include "data/dataset/block_reader.h"
#include "data/dataset/chunk_planner.h"
#include "data/encode/encoder.h"

namespace clickmill {
namespace {

// All counts are held in memory here. Those above 1 go into the schema, which every worker holds.
constexpr size_t kMostValues = 50'000'000;

struct Counter {
  int field;
  FieldEncoder encoder;
  absl::flat_hash_map<Key, uint64_t> counts;
};

void store_counts(const Counter& counter, pb::Field& field) {
  std::vector<std::pair<Key, uint64_t>> repeated;
  uint64_t most = 1;
  for (const auto& [key, count] : counter.counts) {
    if (count > 1) repeated.emplace_back(key, count);
    most = std::max(most, count);
  }
  std::ranges::sort(repeated);
  for (const auto& [key, count] : repeated) {
    field.add_repeated_keys(key);
    field.add_frequencies(count);
  }
  for (uint64_t edge = 2; edge <= most; edge += edge / 2) {
    field.add_edges(static_cast<double>(edge));
  }
}

}  // namespace

void count_frequencies(std::vector<pb::Layout> files, pb::Schema& schema) {
  std::vector<Counter> counters;
  for (int f = 0; f < schema.fields_size(); ++f) {
    if (schema.fields(f).kind() == pb::Field::FREQUENCY) {
      counters.push_back({f, {schema.fields(f), f}});
    }
  }
  if (counters.empty()) return;

  BlockReader reader;
  size_t values = 0;
  scan_dataset(std::move(files), reader, [&](const pb::Layout& layout, Cells cells) {
    for (Counter& counter : counters) {
      const Key key = counter.encoder.category(cells[layout.field_columns(counter.field)]);
      if (counter.counts[key]++ == 0) ++values;
    }
    if (values > kMostValues) {
      throw bad_input(
          "the columns of data.frequencies have over {} distinct values, which is the limit",
          with_commas(kMostValues));
    }
  });
  for (const Counter& counter : counters) {
    store_counts(counter, *schema.mutable_fields(counter.field));
  }
}

}  // namespace clickmill
