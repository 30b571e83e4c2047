#include "data/encode/row_hashes.h"

#include "proto/signature_facts.h"

namespace clickmill {

std::vector<uint32_t> hash_rows(const Rows& rows, const pb::ModelSignature& signature) {
  const int features = signature.features_size();
  std::vector<uint32_t> hashes;
  for (size_t row = 0; row < rows.size(); ++row) {
    const float label = rows.labels[row * signature.tasks_size()];
    if (std::isnan(label)) continue;
    uint64_t sum = label > 0 ? 1 : 0;  // Keys are hashes already, and differ between features.
    for (int f = 0; f < features - (signature.has_sequence() ? 1 : 0); ++f) {
      const Key& cell = rows.keys[row * features + f];
      for (const Key key : is_list(signature.features(f)) ? rows.list(cell) : std::span(&cell, 1))
        sum += key;
    }
    hashes.push_back(static_cast<uint32_t>(mix(sum)));
  }
  return hashes;
}

pb::RowHashes summarise(std::vector<uint32_t> sample, double rows) {
  std::ranges::sort(sample);
  pb::RowHashes summary;
  for (auto first = sample.begin(); first != sample.end();) {
    const auto end = std::upper_bound(first, sample.end(), *first);
    if (end - first == 1) summary.add_single(*first);
    if (end - first == 2) summary.set_doubles(summary.doubles() + 1);
    first = end;
  }
  summary.set_sampled(sample.size());
  summary.set_rows(std::max(rows, static_cast<double>(sample.size())));
  return summary;
}

// By Good and Turing's estimate, a new row equals one that a sample has once with a chance of
// 2 × doubles / sampled. A training row does so with a further chance of singles / rows.
Overlap overlap_of(std::vector<uint32_t> rows, const pb::RowHashes& trained) {
  constexpr double kMargin = 2;
  constexpr double kNoise = 5;          // In each count.
  constexpr double kLeastShare = 0.02;  // Fewer trained rows hardly move a score.
  if (trained.sampled() == 0) return Overlap::kUnknown;
  const auto count = static_cast<double>(rows.size());
  const double by_chance = count * 2 * (trained.doubles() + kNoise) / trained.sampled();
  const double if_all_trained = count * trained.single_size() / trained.rows();
  std::ranges::sort(rows);
  const auto hits = std::ranges::count_if(
      trained.single(), [&](uint32_t hash) { return std::ranges::binary_search(rows, hash); });
  const double most = kMargin * (by_chance + kNoise) + kLeastShare * if_all_trained;
  if (static_cast<double>(hits) > most) return Overlap::kFound;
  return if_all_trained > 4 * most ? Overlap::kRuledOut : Overlap::kUnknown;
}

}  // namespace clickmill
