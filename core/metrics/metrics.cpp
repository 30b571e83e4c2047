#include "core/metrics/metrics.h"

#include <algorithm>
#include <bit>

#include <fmt/format.h>

namespace clickmill {
namespace {

constexpr size_t kMostLevels = 1 << 20;

}  // namespace

void Metrics::add(double logit, bool clicked) {
  const float prediction = probability_of(logit);
  levels_.push_back({std::bit_cast<uint32_t>(prediction), clicked ? 1U : 0U, clicked ? 0U : 1U});
  loss_ += std::max(clicked ? -logit : logit, 0.0) + std::log1p(std::exp(-std::abs(logit)));
  predictions_ += prediction;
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
  part.set_predictions(predictions_);
  return part;
}

pb::Scores Metrics::scores() {
  compact();
  uint64_t clicks = 0;
  uint64_t others = 0;
  double ordered_pairs = 0;  // A tie counts as half.
  for (const Level& level : levels_) {
    ordered_pairs += static_cast<double>(level.clicks) *
                     (static_cast<double>(others) + static_cast<double>(level.others) / 2);
    clicks += level.clicks;
    others += level.others;
  }
  pb::Scores scores;
  scores.set_rows(clicks + others);
  if (scores.rows() == 0) return scores;
  const auto rows = static_cast<double>(scores.rows());
  if (clicks > 0 && others > 0) {
    scores.set_auc(ordered_pairs / static_cast<double>(clicks) / static_cast<double>(others));
  }
  scores.set_logloss(loss_ / rows);
  scores.set_click_rate(static_cast<double>(clicks) / rows);
  scores.set_mean_prediction(predictions_ / rows);
  return scores;
}

std::string describe(const pb::Scores& scores) {
  return fmt::format(
      "AUC {}, logloss {:.4f}",
      scores.has_auc() ? fmt::format("{:.4f}", scores.auc()) : "undefined (one class)",
      scores.logloss());
}

}  // namespace clickmill
