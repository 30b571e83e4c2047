#include "metrics/metrics.h"

#include <algorithm>
#include <bit>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text/text.h"
#include "metrics/tallies.h"
#include "proto/signature_facts.h"

namespace clickmill {
namespace {

constexpr size_t kMostLevels = 1 << 20;

}  // namespace

float prediction_of(const pb::Task& task, double output) {
  if (!is_quantity(task)) return probability_of(output);
  constexpr double kLargestExponent = 40;
  return static_cast<float>(task.loss() == pb::Task::POISSON
                                ? task.prior() * std::exp(std::min(output, kLargestExponent))
                                : task.prior() + task.scale() * output);
}

double loss_of(const pb::Task& task, double output, double label) {
  if (!is_quantity(task)) return logloss_of(output, label > 0);
  if (task.loss() == pb::Task::POISSON) {
    const double count = label / task.prior();
    return std::exp(output) - count + (count > 0 ? count * (std::log(count) - output) : 0);
  }
  const double error = std::abs(output - (label - task.prior()) / task.scale());
  return task.loss() == pb::Task::HUBER && error > 1 ? error - 0.5 : error * error / 2;
}

// A quantity's rows are ordered in the same way, by the sigmoid of the output. Its `clicks` are the
// sum of its labels, and its `others` count all its rows.
void Metrics::add(double logit, double label, double weight) {
  const float probability = probability_of(logit);
  levels_.push_back({std::bit_cast<uint32_t>(probability), weight * label, weight * (1 - label)});
  loss_ += weight * loss_of(task_, logit, label);
  const double prediction = is_quantity(task_) ? prediction_of(task_, logit) : probability;
  predictions_ += weight * prediction;
  if (is_quantity(task_)) {
    levels_.back().others = weight;
    error_sums_[kSquaredErrors] += weight * std::pow(prediction - label, 2);
    error_sums_[kAbsoluteErrors] += weight * std::abs(prediction - label);
    error_sums_[kLabels] += weight * (label - task_.prior());
    error_sums_[kSquaredLabels] += weight * std::pow(label - task_.prior(), 2);
    error_sums_[kPriorLosses] += weight * loss_of(task_, 0, label);
  }
  ++rows_;
  if (levels_.size() >= 2 * kMostLevels) compact();
}

void Metrics::compact() {
  const auto fresh = levels_.begin() + static_cast<ptrdiff_t>(sorted_);
  std::ranges::sort(fresh, levels_.end(), {}, &Level::bits);
  std::ranges::inplace_merge(levels_, fresh, {}, &Level::bits);
  for (;; ++dropped_bits_) {
    size_t kept = 0;
    for (Level level : levels_) {
      level.bits &= ~0U << dropped_bits_;
      if (kept > 0 && levels_[kept - 1].bits == level.bits) {
        levels_[kept - 1].clicks += level.clicks;
        levels_[kept - 1].others += level.others;
      } else {
        levels_[kept++] = level;
      }
    }
    levels_.resize(kept);
    sorted_ = kept;
    if (kept <= kMostLevels) return;
  }
}

void Metrics::merge(const pb::MetricsPart& part) {
  for (int i = 0; i < part.levels_size(); ++i) {
    levels_.push_back({part.levels(i), part.clicks(i), part.others(i)});
  }
  dropped_bits_ = std::max(dropped_bits_, part.dropped_bits());
  for (int i = 0; i < part.error_sums_size(); ++i) error_sums_.at(i) += part.error_sums(i);
  loss_ += part.loss();
  rows_ += part.rows();
  predictions_ += part.predictions();
  compact();
}

pb::MetricsPart Metrics::part() {
  compact();
  pb::MetricsPart part;
  for (const Level& level : levels_) {
    part.add_levels(level.bits);
    part.add_clicks(level.clicks);
    part.add_others(level.others);
  }
  part.set_dropped_bits(dropped_bits_);
  part.set_loss(loss_);
  part.mutable_error_sums()->Assign(error_sums_.begin(), error_sums_.end());
  part.set_rows(rows_);
  part.set_predictions(predictions_);
  return part;
}

void Metrics::add_ranking(pb::Scores& scores, double clicks, double others) const {
  if (clicks == 0 || others == 0) return;
  double ordered_pairs = 0;  // A tie counts as half.
  double others_below = 0;
  // Average precision: the precision at each click's own prediction.
  double precisions = 0;
  double clicks_above = clicks;
  double rows_above = clicks + others;
  for (const Level& level : levels_) {
    ordered_pairs += level.clicks * (others_below + level.others / 2);
    others_below += level.others;
    if (level.clicks > 0) precisions += level.clicks * std::min(1.0, clicks_above / rows_above);
    clicks_above -= level.clicks;
    rows_above -= level.clicks + level.others;
  }
  scores.set_auc(ordered_pairs / clicks / others);
  scores.set_pr_auc(precisions / clicks);
}

void Metrics::add_errors(pb::Scores& scores, double weight) const {
  pb::Errors& errors = *scores.mutable_errors();
  errors.set_rmse(std::sqrt(error_sums_[kSquaredErrors] / weight));
  errors.set_mae(error_sums_[kAbsoluteErrors] / weight);
  errors.set_prior_loss(error_sums_[kPriorLosses] / weight);
  const double spread = error_sums_[kSquaredLabels] - std::pow(error_sums_[kLabels], 2) / weight;
  if (spread > 1e-9 * error_sums_[kSquaredLabels])
    errors.set_r2(1 - error_sums_[kSquaredErrors] / spread);
}

void Metrics::add_bands(pb::Scores& scores, double weight) const {
  constexpr double kBands = 200;
  double below = 0;
  double band_end = 0;
  for (const Level& level : levels_) {
    if (below >= band_end) {
      scores.add_bands();
      band_end = below + weight / kBands;
    }
    double rows = level.clicks + level.others;
    double prediction = std::bit_cast<float>(level.bits);
    if (is_quantity(task_)) {
      const double chance = std::clamp(prediction, 1e-30, 1 - 1e-7);
      rows = level.others;
      prediction = prediction_of(task_, std::log(chance / (1 - chance)));
    }
    add_to(*scores.mutable_bands()->rbegin(), rows, level.clicks, rows * prediction);
    below += rows;
  }
}

pb::Scores Metrics::scores() {
  compact();
  double clicks = 0;
  double others = 0;
  for (const Level& level : levels_) {
    clicks += level.clicks;
    others += level.others;
  }
  pb::Scores scores;
  scores.set_rows(rows_);
  if (is_quantity(task_)) scores.mutable_errors();
  if (rows_ == 0) return scores;
  const double weight = is_quantity(task_) ? others : clicks + others;
  is_quantity(task_) ? add_errors(scores, weight) : add_ranking(scores, clicks, others);
  scores.set_logloss(loss_ / weight);
  scores.set_click_rate(clicks / weight);
  scores.set_mean_prediction(predictions_ / weight);
  add_bands(scores, weight);
  return scores;
}

pb::Scores joined_scores(std::vector<pb::Scores> labels, const pb::ModelSignature& signature) {
  pb::Scores scores = labels[0];
  for (int t = 0; t < signature.tasks_size() && labels.size() > 1; ++t) {
    labels[t].set_label(signature.tasks(t).column());
    labels[t].set_label_weight(signature.tasks(t).weight());
    *scores.add_labels() = std::move(labels[t]);
  }
  return scores;
}

std::vector<const pb::Scores*> scores_by_label(const pb::Scores& scores) {
  if (scores.labels().empty()) return {&scores};
  return {scores.labels().pointer_begin(), scores.labels().pointer_end()};
}

double total_loss(const pb::Scores& scores) {
  double total = scores.labels().empty() ? scores.logloss() : 0;
  for (const pb::Scores& label : scores.labels()) total += label.label_weight() * label.logloss();
  return total;
}

double total_loss_of_priors(const pb::Scores& scores, const pb::ModelSignature& signature) {
  pb::Scores constant = scores;
  for (int t = 0; t < signature.tasks_size(); ++t) {
    pb::Scores& own = scores.labels().empty() ? constant : *constant.mutable_labels(t);
    if (own.rows() > 0)
      own.set_logloss(own.has_errors()
                          ? own.errors().prior_loss()
                          : constant_logloss(signature.tasks(t).prior(), own.click_rate()));
  }
  return total_loss(constant);
}

std::string describe(const pb::Scores& all) {
  const auto auc_text = [](bool defined, double auc) {
    return defined ? fmt::format("{:.4f}", auc) : "undefined (one class)";
  };
  std::vector<std::string> parts;
  for (const pb::Scores* scores : scores_by_label(all)) {
    std::string& text =
        parts.emplace_back(scores->label().empty() ? "" : printable(scores->label()) + " ");
    if (scores->weighted()) text += "weighted ";
    if (scores->rows() == 0 && !all.labels().empty()) {
      text += "is in no row";
    } else if (const pb::Errors& errors = scores->errors(); scores->has_errors()) {
      text += fmt::format("RMSE {:.4g}, MAE {:.4g}, R² {}", errors.rmse(), errors.mae(),
                          errors.has_r2() ? fmt::format("{:.4f}", errors.r2()) : "undefined");
    } else {
      text += fmt::format("AUC {}{}, logloss {:.4f}", auc_text(scores->has_auc(), scores->auc()),
                          scores->has_groups() ? ", per group " + auc_text(scores->has_group_auc(),
                                                                           scores->group_auc())
                                               : "",
                          scores->logloss());
    }
  }
  return fmt::to_string(fmt::join(parts, "; "));
}

}  // namespace clickmill
