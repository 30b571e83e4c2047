// A name that is replaced by how often the training rows have it. Its key is that count's bucket.

#include <absl/container/flat_hash_map.h>

#include "base/text/json.h"
#include "data/dataset/block_reader.h"
#include "data/dataset/chunk_planner.h"
#include "data/kinds/buckets.h"
#include "data/kinds/kinds.h"

namespace clickmill {
namespace {

class FrequencyEncoder final : public EncoderOf<FrequencyEncoder, BucketEncoder> {
 public:
  using EncoderOf::EncoderOf;

  std::optional<Key> encode(Cell cell, const Row& /*row*/) const override {
    return bucket_key(bucket(frequency(cell)));
  }
  std::optional<double> value(Cell cell) const override { return frequency(cell); }

  void describe(Json& entry) const override {
    Json& counts = entry["counts"] = Json::array();
    for (int i = 0; i < feature().repeated_keys_size(); ++i)
      counts.push_back({exported_key(feature().repeated_keys(i)), feature().frequencies(i)});
    BucketEncoder::describe(entry);
  }

 private:
  // A value that training never saw counts as one that it saw once, as a new value did in training.
  double frequency(Cell cell) const {
    const Key key = name_key(cell);
    const auto& keys = feature().repeated_keys();
    const auto found = std::lower_bound(keys.begin(), keys.end(), key);
    if (found == keys.end() || *found != key) return 1;
    return static_cast<double>(feature().frequencies(static_cast<int>(found - keys.begin())));
  }
};

// All counts are held in memory here. Those above 1 go into the signature, which every worker
// holds.
constexpr size_t kMostValues = 50'000'000;

struct Counter {
  int feature;
  std::unique_ptr<Encoder> encoder;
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

void count_frequencies(const std::vector<pb::Layout>& files, pb::ModelSignature& signature) {
  std::vector<Counter> counters;
  for (int f = 0; f < signature.features_size(); ++f) {
    if (&kind_of(signature.features(f)) == &kFrequencyKind &&
        signature.features(f).edges().empty()) {
      counters.push_back({f, encoder_of(signature.features(f))});
    }
  }
  if (counters.empty()) return;

  const auto count_chunk = [&](const pb::Chunk& chunk) {
    std::vector<absl::flat_hash_map<Key, uint64_t>> counts(counters.size());
    BlockReader reader;
    reader.read(chunk, [&](const pb::Layout& layout, Cells cells) {
      for (size_t i = 0; i < counters.size(); ++i)
        ++counts[i]
                [counters[i].encoder->name_key(cells[layout.feature_columns(counters[i].feature)])];
    });
    return counts;
  };
  scan_in_parallel(files, count_chunk, [&](const auto& counts) {
    size_t values = 0;
    for (size_t i = 0; i < counters.size(); ++i) {
      for (const auto& [key, count] : counts[i]) counters[i].counts[key] += count;
      values += counters[i].counts.size();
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

std::vector<Declaration> declared_frequencies(const DataSettings& settings) {
  return {{"data.frequencies", settings.frequencies, with_kind(kFrequencyKind)}};
}

}  // namespace

constinit const Kind kFrequencyKind = {.name = "frequency",
                                       .shown_as = "frequency",
                                       .heading = "frequencies",
                                       .title = "{} (frequency)",
                                       .commas = Kind::Commas::kWhole,
                                       .numeric = true,
                                       .encoder = Kind::make<Encoder, FrequencyEncoder>,
                                       .declarations = declared_frequencies,
                                       .scan = count_frequencies};

}  // namespace clickmill
