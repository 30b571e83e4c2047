#include "data/labels/tasks.h"

#include <algorithm>
#include <cmath>

#include <absl/strings/ascii.h>

#include "base/error.h"
#include "data/cells/parsing.h"
#include "data/text/records.h"
#include "proto/signature_facts.h"

namespace clickmill {
namespace {

using Weighted = std::vector<std::pair<float, double>>;

double median_of(Weighted values, double total_weight) {
  std::ranges::sort(values);
  double below = 0;
  for (const auto& [value, weight] : values) {
    if ((below += weight) >= total_weight / 2) return value;
  }
  return values.back().first;
}

}  // namespace

std::vector<std::string> named_labels(const DataFile& file, const DataSettings& settings) {
  std::vector<std::string> labels = file.find(settings.label) && !settings.label.empty()
                                        ? std::vector{settings.label}
                                        : settings.labels();
  for (std::string& label : labels) {
    label = file.columns()[file.require(label, "was given as the label")];
    if (std::count(labels.data(), &label, label) > 0)
      throw bad_input("the label {} is given twice", quoted_text(label));
  }
  return labels;
}

void add_tasks(const std::vector<std::string>& labels, const DataSettings& settings,
               pb::ModelSignature& signature) {
  for (const std::string& label : labels) {
    pb::Task& task = *signature.add_tasks();
    task.set_column(label);
    task.set_weight(1);
  }
  const auto task_named = [&](const std::string& name, const char* setting) -> pb::Task& {
    for (pb::Task& task : *signature.mutable_tasks()) {
      if (same_name(task.column(), name)) return task;
    }
    throw bad_input("{} names {}, which is no label; add it to --label", setting,
                    quoted_text(name));
  };
  for (const std::string& name : settings.regression)
    task_named(name, "data.regression").set_loss(pb::Task::SQUARED);
  for (const auto& [name, text] : settings.losses) {
    pb::Task& task = task_named(name, "data.losses");
    if (!is_quantity(task))
      throw bad_input("data.losses names {}, which is not in data.regression", quoted_text(name));
    pb::Task::Loss loss = pb::Task::LOGLOSS;
    pb::Task::Loss_Parse(absl::AsciiStrToUpper(text), &loss);
    if (loss == pb::Task::LOGLOSS)
      throw bad_input("data.losses gives {} the loss {}; choose from squared, huber and poisson",
                      quoted_text(name), quoted_text(text));
    task.set_loss(loss);
  }
  for (const auto& [name, text] : settings.label_weights) {
    constexpr double kHeaviest = 1e6;
    const double weight = parse_number(text).value_or(0);
    if (weight <= 0 || weight > kHeaviest)
      throw bad_input("data.label_weights gives {} the weight {}; use a number above 0, up to {:g}",
                      quoted_text(name), quoted_text(text), kHeaviest);
    task_named(name, "data.label_weights").set_weight(weight);
  }
}

void LabelSample::see(const pb::Task& task, float label, double weight, Cell cell, size_t column) {
  if (std::isnan(label)) return;
  if (is_quantity(task)) {
    quantities_.emplace_back(label, weight);
  } else if (label == 0 && !is_missing(cell)) {
    (std::signbit(cell.number().value_or(0)) ? minus_ones_ : zeros_) = true;
  }
  if (minus_ones_ && zeros_) {
    throw FileError(
        column,
        "the labels have both 0 and -1; use one for non-clicks, and leave an unknown label empty");
  }
  labelled_ += weight;
  sum_ += weight * label;
}

// Under Huber's loss, an error counts less once it is past the scale. So neither that nor the prior
// may depend on how far out the outliers are.
void LabelSample::complete(pb::Task& task, double mean_weight) const {
  if (!is_quantity(task))
    return task.set_prior((sum_ + mean_weight / 2) / (labelled_ + mean_weight));
  const bool robust = task.loss() == pb::Task::HUBER;
  task.set_prior(robust ? median_of(quantities_, labelled_) : mean());
  Weighted distances;
  double weights = 0;
  double squares = 0;
  for (const auto& [value, weight] : quantities_) {
    const double distance = std::abs(value - task.prior());
    if (weight == 0 || distance <= 1e-9 * std::abs(value)) continue;
    distances.emplace_back(distance, weight);
    weights += weight;
    squares += weight * distance * distance;
  }
  if (distances.empty())
    throw bad_input("{} is {:g} in every sampled row, so there is nothing to learn",
                    quoted_text(task.column()), task.prior());
  task.set_scale(robust ? 2 * median_of(distances, weights) : std::sqrt(squares / labelled_));
}

}  // namespace clickmill
