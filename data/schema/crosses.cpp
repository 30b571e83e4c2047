#include "data/schema/crosses.h"

#include <absl/container/flat_hash_set.h>

#include "data/dataset/chunk_planner.h"
#include "data/schema/cross_trial.h"
#include "proto/signature_facts.h"

namespace clickmill {
namespace {

pb::Cross cross_of(int first, int second) {
  pb::Cross cross;
  cross.add_features(std::min(first, second));
  if (first != second) cross.add_features(std::max(first, second));
  return cross;
}

void add_cross(const pb::Cross& cross, pb::ModelSignature& signature) {
  if (signature.crosses().empty()) {
    pb::Table& table = *signature.add_tables();
    table.set_name("counts");
    table.set_dim(1);
    table.set_counts_clicks(true);
  }
  const auto same = [&](const pb::Cross& other) {
    return std::ranges::equal(other.features(), cross.features());
  };
  if (std::ranges::none_of(signature.crosses(), same)) *signature.add_crosses() = cross;
}

// Where a column gives two features, the last is the finer, and stands for it.
std::optional<int> feature_named(std::string_view column, const pb::ModelSignature& signature) {
  for (int f = signature.features_size() - 1; f >= 0; --f) {
    if (!column.empty() && same_name(signature.features(f).name(), column)) return f;
  }
  return std::nullopt;
}

LabelledRows read_sample(const std::vector<pb::Layout>& files, const pb::ModelSignature& signature,
                         size_t most_rows) {
  constexpr size_t kMostKeys = 16'000'000;
  constexpr uint64_t kMostBytes = 64 << 20;  // As much as is kept of a pipe.
  const size_t features = signature.features_size();
  LabelledRows sample{features};
  ChunkPlanner planner(for_sampling(files), {.rows = 4096});
  RowParser parser(signature);
  Rows rows;
  uint64_t bytes = 0;
  for (std::optional<pb::Chunk> chunk; sample.size() < most_rows &&
                                       sample.keys.size() < kMostKeys && bytes < kMostBytes &&
                                       (chunk = planner.next());) {
    for (const pb::Block& block : chunk->blocks()) bytes += bytes_in(block);
    parser.parse(*chunk, rows);
    for (size_t row = 0; row < rows.size(); ++row) {
      const float label = rows.labels[row * signature.tasks_size()];
      if (std::isnan(label)) continue;
      sample.clicked.push_back(label > 0 ? 1 : 0);
      for (size_t f = 0; f < features; ++f) {
        const bool list = is_list(signature.features(static_cast<int>(f)));
        sample.keys.push_back(list ? 0 : rows.keys[row * features + f]);
      }
    }
  }
  return sample;
}

// A tower learns by itself what a pair of features with few values means. So the candidates are
// pairs among those with the most, and the first few of them with nearly any other.
std::vector<pb::Cross> candidates_in(const LabelledRows& sample,
                                     const pb::ModelSignature& signature) {
  constexpr size_t kPairedWithAny = 3;
  constexpr size_t kPairedWithEachOther = 10;
  constexpr size_t kMostFeatures = 24;
  constexpr size_t kCountedRows = 20'000;
  std::vector<std::pair<size_t, int>> by_values;
  for (int f = 0; f < signature.features_size(); ++f) {
    const pb::Feature& feature = signature.features(f);
    if (is_list(feature) || feature_named(feature.name(), signature) != f) continue;
    absl::flat_hash_set<Key> values;
    for (size_t row = 0; row < std::min(sample.size(), kCountedRows); ++row)
      values.insert(sample.row(row)[f]);
    if (values.size() > 1) by_values.emplace_back(values.size(), f);
  }
  std::ranges::sort(by_values, std::greater());
  std::vector<pb::Cross> candidates;
  for (size_t j = 0; j < std::min(by_values.size(), kMostFeatures); ++j) {
    for (size_t i = 0; i < (j < kPairedWithEachOther ? j + 1 : kPairedWithAny); ++i)
      candidates.push_back(cross_of(by_values[i].second, by_values[j].second));
  }
  return candidates;
}

}  // namespace

void add_named_crosses(const std::vector<std::string>& names, pb::ModelSignature& signature) {
  for (const std::string& name : names) {
    const auto feature_of = [&](std::string_view column) {
      const std::optional<int> f = feature_named(trimmed(column), signature);
      if (f && !takes_lists(signature.features(*f))) return *f;
      throw bad_input(
          "data.crosses has {}, and {} is {}", quoted_text(name), quoted_text(column),
          f ? "a list or a vector" : "no column that the model reads; write a pair as user*item");
    };
    const size_t star = feature_named(name, signature) ? std::string::npos : name.find('*');
    const int first = feature_of(std::string_view(name).substr(0, star));
    add_cross(
        cross_of(first, star == std::string::npos ? first : feature_of(name.substr(star + 1))),
        signature);
  }
}

void inherit_crosses(const pb::ModelSignature& source, pb::ModelSignature& signature) {
  for (const pb::Cross& theirs : source.crosses()) {
    pb::Cross cross;
    for (const int f : theirs.features()) {
      const std::optional<int> own = feature_named(source.features(f).name(), signature);
      if (own && !is_list(signature.features(*own))) cross.add_features(*own);
    }
    if (cross.features_size() == theirs.features_size()) add_cross(cross, signature);
  }
}

void add_helpful_crosses(const std::vector<pb::Layout>& train,
                         const std::vector<pb::Layout>& held_out, pb::ModelSignature& signature) {
  if (is_quantity(signature.tasks(0))) return;
  constexpr size_t kMostTrainingRows = 400'000;
  constexpr size_t kMostHeldOutRows = 50'000;
  LabelledRows sample = read_sample(train, signature, kMostTrainingRows);
  // If the log is in time order, its last rows are the most like those that will be scored.
  const LabelledRows others = held_out.empty()
                                  ? sample.take_last(std::min(sample.size() / 5, kMostHeldOutRows))
                                  : read_sample(held_out, signature, kMostHeldOutRows);
  for (const pb::Cross& cross : helpful_crosses(sample, others, candidates_in(sample, signature)))
    add_cross(cross, signature);
}

std::string cross_name(const pb::Cross& cross, const pb::ModelSignature& signature) {
  std::string name;
  for (const int f : cross.features())
    name += (name.empty() ? "" : "*") + signature.features(f).name();
  return name;
}

}  // namespace clickmill
