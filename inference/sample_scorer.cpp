#include "inference/sample_scorer.h"

#include <numeric>

#include "base/os/resources.h"
#include "base/random.h"
#include "metrics/metrics.h"

namespace clickmill {
namespace {

double weight_of(const Rows& rows, size_t row) {
  return rows.weights.empty() ? 1 : rows.weights[row];
}

// Parallel histories are shuffled together, since no row could have one without the other.
const std::string& shuffled_with(const pb::Feature& feature) {
  return feature.parallel_to().empty() ? feature.name() : feature.parallel_to();
}

Rows with_column_shuffled(const Rows& rows, const std::string& column,
                          const pb::ModelSignature& signature) {
  std::vector<size_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  Random(hash_bytes(column)).shuffle(order);
  const size_t features = signature.features_size();
  const size_t numbers = number_count(signature);
  Rows shuffled = rows;
  size_t number = 0;
  for (size_t f = 0; f < features; ++f) {
    const pb::Feature& feature = signature.features(static_cast<int>(f));
    const size_t own_numbers = number_count(signature, feature);
    for (size_t row = 0; row < rows.size() && shuffled_with(feature) == column; ++row) {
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
  std::vector<pb::Scores> labels;
  const size_t tasks = signature_.tasks_size();
  for (const pb::Task& task : signature_.tasks()) {
    Metrics metrics(task);
    for (size_t row = 0, at = labels.size(); row < rows.size(); ++row, at += tasks) {
      if (!std::isnan(rows.labels[at]) && weight_of(rows, row) > 0)
        metrics.add(logits[at], rows.labels[at], weight_of(rows, row));
    }
    labels.push_back(metrics.scores());
  }
  pb::Scores scores = joined_scores(std::move(labels), signature_);
  *scores.mutable_columns() = counter.counts();
  return scores;
}

pb::Importance SampleScorer::importance_of(const pb::Feature& feature, const Rows& rows,
                                           const std::vector<float>& logits) {
  const std::vector<float> shuffled =
      predictor_.logits_of(with_column_shuffled(rows, shuffled_with(feature), signature_));
  const int tasks = signature_.tasks_size();
  std::vector<std::pair<double, double>> labelled;  // Each row's weight, and the rise in its loss.
  double weights = 0;
  double rises = 0;
  for (size_t row = 0; row < rows.size(); ++row) {
    std::optional<double> rise;
    for (int t = 0; t < tasks; ++t) {
      const pb::Task& task = signature_.tasks(t);
      const size_t at = row * tasks + t;
      const float label = rows.labels[at];
      if (std::isnan(label)) continue;
      rise = rise.value_or(0) + task.weight() * (loss_of(task, shuffled[at], label) -
                                                 loss_of(task, logits[at], label));
    }
    if (!rise) continue;
    labelled.emplace_back(weight_of(rows, row), *rise);
    weights += weight_of(rows, row);
    rises += weight_of(rows, row) * *rise;
  }
  pb::Importance importance;
  importance.set_column(feature.name());
  if (weights == 0) return importance;
  importance.set_loss(rises / weights);
  double squares = 0;
  for (const auto& [weight, rise] : labelled)
    squares += std::pow(weight * (rise - importance.loss()), 2);
  importance.set_error(std::sqrt(squares) / weights);
  return importance;
}

void SampleScorer::add_importance(const Rows& rows, pb::Scores& scores) {
  const std::vector<float> logits = predictor_.logits_of(rows);
  auto& all = *scores.mutable_importance();
  all.Clear();
  for (const pb::Feature& feature : signature_.features()) {
    if (!kind_of(feature).shown_as.empty()) *all.Add() = importance_of(feature, rows, logits);
  }
  std::ranges::stable_sort(all, std::greater(), &pb::Importance::loss);
  scores.set_importance_rows(rows.size());
}

}  // namespace clickmill
