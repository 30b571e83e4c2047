#include "inference/sample_scorer.h"

#include <numeric>

#include "base/os/resources.h"
#include "base/random.h"
#include "metrics/metrics.h"

namespace clickmill {
namespace {

// Calls use(row, clicked, weight) for each row that has a label.
template <class Use>
void for_each_labelled(const Rows& rows, const Use& use) {
  for (size_t row = 0; row < rows.size(); ++row) {
    const float label = rows.labels[row * (rows.labels.size() / rows.size())];
    const double weight = rows.weights.empty() ? 1 : rows.weights[row];
    if (!std::isnan(label) && weight > 0) use(row, label > 0, weight);
  }
}

Rows with_column_shuffled(const Rows& rows, const std::string& column,
                          const pb::ModelSignature& signature) {
  std::vector<size_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  Random(hash_bytes(column)).shuffle(order);
  const size_t features = signature.features_size();
  const size_t numbers = plain_number_count(signature);
  Rows shuffled = rows;
  size_t number = 0;
  for (size_t f = 0; f < features; ++f) {
    const pb::Feature& feature = signature.features(static_cast<int>(f));
    const size_t own_numbers = numbers > 0 && feature.numeric() ? 2 : 0;
    for (size_t row = 0; row < rows.size() && feature.name() == column; ++row) {
      shuffled.keys[row * features + f] = rows.keys[order[row] * features + f];
      for (size_t i = number; i < number + own_numbers; ++i)
        shuffled.numbers[row * numbers + i] = rows.numbers[order[row] * numbers + i];
    }
    number += own_numbers;
  }
  return shuffled;
}

}  // namespace

SampleScorer::SampleScorer(const Path& folder, const pb::Manifest& model)
    : model_(std::make_shared<const Checkpoint>(folder, model)),
      signature_(model_->manifest().signature()),
      predictor_(MappedTables(model_), {.threads = std::min(16, usable_cpus())}) {}

pb::Scores SampleScorer::scores(const Rows& rows) {
  ColumnCounter counter(signature_);
  predictor_.count_with(&counter);
  const std::vector<float> logits = predictor_.logits_of(rows);
  predictor_.count_with(nullptr);
  Metrics metrics;
  for_each_labelled(rows, [&](size_t row, bool clicked, double weight) {
    metrics.add(logits[row], clicked, weight);
  });
  pb::Scores scores = metrics.scores();
  *scores.mutable_columns() = counter.counts();
  return scores;
}

pb::Importance SampleScorer::importance_of(const std::string& column, const Rows& rows,
                                           const std::vector<float>& logits) {
  const std::vector<float> shuffled =
      predictor_.logits_of(with_column_shuffled(rows, column, signature_));
  const auto rise = [&](size_t row, bool clicked) {
    return logloss_of(shuffled[row], clicked) - logloss_of(logits[row], clicked);
  };
  double weights = 0;
  double rises = 0;
  for_each_labelled(rows, [&](size_t row, bool clicked, double weight) {
    weights += weight;
    rises += weight * rise(row, clicked);
  });
  pb::Importance importance;
  importance.set_column(column);
  if (weights == 0) return importance;
  importance.set_loss(rises / weights);
  double squares = 0;
  for_each_labelled(rows, [&](size_t row, bool clicked, double weight) {
    squares += std::pow(weight * (rise(row, clicked) - importance.loss()), 2);
  });
  importance.set_error(std::sqrt(squares) / weights);
  return importance;
}

void SampleScorer::add_importance(const Rows& rows, pb::Scores& scores) {
  const std::vector<float> logits = predictor_.logits_of(rows);
  auto& all = *scores.mutable_importance();
  all.Clear();
  for (const pb::Feature& feature : signature_.features()) {
    if (!kind_of(feature).shown_as.empty())
      *all.Add() = importance_of(feature.name(), rows, logits);
  }
  std::ranges::stable_sort(all, std::greater(), &pb::Importance::loss);
  scores.set_importance_rows(rows.size());
}

}  // namespace clickmill
