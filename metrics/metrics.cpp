#include "metrics/metrics.h"

#include <algorithm>
#include <bit>

#include <fmt/format.h>

#include "metrics/tallies.h"

namespace clickmill {
namespace {

constexpr size_t kMostLevels = 1 << 20;

}  // namespace

void Metrics::add(double logit, bool clicked, double weight) {
  const float prediction = probability_of(logit);
  levels_.push_back(
      {std::bit_cast<uint32_t>(prediction), clicked ? weight : 0, clicked ? 0 : weight});
  loss_ += weight * logloss_of(logit, clicked);
  predictions_ += weight * prediction;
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
  part.set_rows(rows_);
  part.set_predictions(predictions_);
  return part;
}

pb::Scores Metrics::scores() {
  compact();
  double clicks = 0;
  double others = 0;
  double ordered_pairs = 0;  // A tie counts as half.
  for (const Level& level : levels_) {
    ordered_pairs += level.clicks * (others + level.others / 2);
    clicks += level.clicks;
    others += level.others;
  }
  pb::Scores scores;
  scores.set_rows(rows_);
  if (rows_ == 0) return scores;
  if (clicks > 0 && others > 0) scores.set_auc(ordered_pairs / clicks / others);
  // Average precision: the precision at each click's own prediction.
  double precisions = 0;
  double clicks_above = clicks;
  double rows_above = clicks + others;
  for (const Level& level : levels_) {
    if (level.clicks > 0) precisions += level.clicks * std::min(1.0, clicks_above / rows_above);
    clicks_above -= level.clicks;
    rows_above -= level.clicks + level.others;
  }
  if (scores.has_auc()) scores.set_pr_auc(precisions / clicks);
  scores.set_logloss(loss_ / (clicks + others));
  scores.set_click_rate(clicks / (clicks + others));
  scores.set_mean_prediction(predictions_ / (clicks + others));
  constexpr double kBands = 200;
  double below = 0;
  double band_end = 0;
  for (const Level& level : levels_) {
    if (below >= band_end) {
      scores.add_bands();
      band_end = below + (clicks + others) / kBands;
    }
    const double rows = level.clicks + level.others;
    add_to(*scores.mutable_bands()->rbegin(), rows, level.clicks,
           rows * std::bit_cast<float>(level.bits));
    below += rows;
  }
  return scores;
}

std::string describe(const pb::Scores& scores) {
  const auto auc_text = [](bool defined, double auc) {
    return defined ? fmt::format("{:.4f}", auc) : "undefined (one class)";
  };
  return fmt::format("{}AUC {}{}, logloss {:.4f}", scores.weighted() ? "weighted " : "",
                     auc_text(scores.has_auc(), scores.auc()),
                     scores.has_groups()
                         ? ", per group " + auc_text(scores.has_group_auc(), scores.group_auc())
                         : "",
                     scores.logloss());
}

}  // namespace clickmill
