#include "data/schema/frequencies.h"

#include <map>

#include <absl/container/flat_hash_map.h>

#include "data/dataset/block_reader.h"
#include "data/dataset/chunk_planner.h"
#include "data/encode/encoder.h"

namespace clickmill {
namespace {

// All counts are held in memory here. Those above 1 go into the signature, which every worker
// holds.
constexpr size_t kMostValues = 50'000'000;

struct Counter {
  int feature;
  FeatureEncoder encoder;
  absl::flat_hash_map<Key, uint64_t> counts;
};

void store_counts(const Counter& counter, pb::Feature& feature) {
  std::vector<std::pair<Key, uint64_t>> repeated;
  uint64_t most = 1;
  for (const auto& [key, count] : counter.counts) {
    if (count > 1) repeated.emplace_back(key, count);
    most = std::max(most, count);
  }
  std::ranges::sort(repeated);
  for (const auto& [key, count] : repeated) {
    feature.add_repeated_keys(key);
    feature.add_frequencies(count);
  }
  for (uint64_t edge = 2; edge <= most; edge += edge / 2) {
    feature.add_edges(static_cast<double>(edge));
  }
}

}  // namespace

void count_frequencies(std::vector<pb::Layout> files, pb::ModelSignature& signature) {
  std::vector<Counter> counters;
  for (int f = 0; f < signature.features_size(); ++f) {
    if (signature.features(f).kind() == pb::Feature::FREQUENCY) {
      counters.push_back({f, {signature.features(f), f}});
    }
  }
  if (counters.empty()) return;

  BlockReader reader;
  size_t values = 0;
  scan_dataset(std::move(files), reader, [&](const pb::Layout& layout, Cells cells) {
    for (Counter& counter : counters) {
      const Key key = counter.encoder.category(cells[layout.feature_columns(counter.feature)]);
      if (counter.counts[key]++ == 0) ++values;
    }
    if (values > kMostValues) {
      throw bad_input(
          "the columns of data.frequencies have over {} distinct values, which is the limit",
          with_commas(kMostValues));
    }
  });
  for (const Counter& counter : counters) {
    store_counts(counter, *signature.mutable_features(counter.feature));
  }
}

}  // namespace clickmill
