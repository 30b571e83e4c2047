#include "data/kinds/buckets.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/text/json.h"
#include "data/kinds/value_groups.h"

namespace clickmill {

BucketEncoder::BucketEncoder(const pb::Feature& feature)
    : Encoder(feature), edges_(feature.edges().begin(), feature.edges().end()) {
  for (size_t i = 0; i <= edges_.size(); ++i) keys_.push_back(hash_of(feature.seed(), 3, i));
}

void BucketEncoder::add_groups(const std::vector<std::string>& /*common*/,
                               ValueGroups& groups) const {
  const auto buckets = static_cast<int>(keys_.size());
  const int count = std::min(buckets, ValueGroups::kMost);
  const auto edge = [&](int bucket) {
    const double value = edges_[bucket - 1];
    const bool whole = std::abs(value) >= 1e4 && std::abs(value) < 1e15;
    return whole ? fmt::format("{:.0f}", value) : fmt::format("{:.5g}", value);
  };
  for (int i = 0; i < count; ++i) {
    const int first = buckets * i / count;
    const int end = buckets * (i + 1) / count;
    groups.add(count == 1       ? "(any number)"
               : first == 0     ? "under " + edge(end)
               : end == buckets ? edge(first) + " and up"
                                : edge(first) + " to " + edge(end),
               {keys_.begin() + first, keys_.begin() + end});
  }
}

void BucketEncoder::describe(Json& entry) const {
  entry["edges"] = edges_;
  for (const Key key : keys_) entry["keys"].push_back(exported_key(key));
}

std::vector<double> bucket_edges(std::vector<double> values, int buckets) {
  std::ranges::sort(values);
  std::vector<double> edges;
  auto start = values.begin();  // Of the bucket being filled.
  for (auto at = values.begin(); at != values.end() && buckets > 1;) {
    const auto next = std::upper_bound(at, values.end(), *at);
    // A bucket ends where that leaves it nearest its fair share, so a common value stands alone.
    const double fair = static_cast<double>(values.end() - start) / buckets;
    if (at != start && static_cast<double>((at - start) + (next - start)) / 2 > fair) {
      edges.push_back(*(at - 1) / 2 + *at / 2);
      start = at;
      --buckets;
    }
    at = next;
  }
  return edges;
}

void set_bucket_edges(std::vector<double> values, const Sampler::Context& context,
                      pb::Feature& feature) {
  // Finer buckets say more, but each has fewer rows to learn from.
  const auto suited =
      static_cast<int>(std::clamp(std::sqrt(context.dataset_rows) / 20, 8.0, 128.0));
  const std::vector<double> edges =
      bucket_edges(std::move(values), context.settings.buckets.value_or(suited));
  feature.mutable_edges()->Assign(edges.begin(), edges.end());
}

}  // namespace clickmill
