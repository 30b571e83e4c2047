#include "metrics/metrics.h"

#include <algorithm>

#include "base/random.h"
#include "tests/support/files.h"
#include "tests/support/logs.h"

namespace clickmill {
namespace {

TEST(Metrics, MergedPartsGiveTheGlobalAucWithTies) {
  Random random(1);
  std::vector<double> predictions;
  std::vector<bool> clicked;
  Metrics parts[3];
  double loss = 0;
  for (int i = 0; i < 3000; ++i) {
    // Each part has its own range, so a mean of the parts' AUCs would be far off.
    const double logit = std::round(4 * random.normal()) / 4 + i % 3;
    predictions.push_back(probability_of(logit));
    clicked.push_back(random.uniform() < predictions.back());
    loss -= std::log(clicked.back() ? predictions.back() : 1 - predictions.back());
    parts[i % 3].add(logit, clicked.back());
  }
  Metrics all;
  for (Metrics& part : parts) all.merge(part.part());
  const pb::Scores scores = all.scores();
  EXPECT_EQ(scores.rows(), 3000);
  EXPECT_NEAR(scores.auc(), pairwise_auc(predictions, clicked), 1e-12);
  EXPECT_NEAR(scores.logloss(), loss / 3000, 1e-6);
}

TEST(Metrics, MemoryIsBoundedAndAucStaysCloseWherePredictionsCrowdNearZero) {
  Random random(2);
  Metrics metrics;
  std::vector<std::pair<float, bool>> rows;
  for (int i = 0; i < 2'500'000; ++i) {
    const double signal = random.normal();
    rows.emplace_back(probability_of(signal / 4 - 12),
                      random.uniform() < probability_of(signal - 2));
    metrics.add(signal / 4 - 12, rows.back().second);
  }
  std::ranges::sort(rows);
  double others = 0;
  double wins = 0;
  for (const auto& [prediction, clicked] : rows) clicked ? wins += others : others += 1;
  EXPECT_NEAR(metrics.scores().auc(), wins / others / (2'500'000 - others), 1e-6);
  EXPECT_GT(metrics.part().dropped_bits(), 0);
  EXPECT_LE(metrics.part().levels_size(), 1 << 20);
}

TEST(Metrics, OneClassHasNoAucAndACertainMistakeAFiniteLoss) {
  Metrics metrics;
  metrics.add(-1000, true);
  EXPECT_FALSE(metrics.scores().has_auc());
  EXPECT_EQ(metrics.scores().logloss(), 1000);
}

TEST(Metrics, CountsPass2To32) {
  Metrics day;
  day.add(1, true);
  day.add(-1, true);
  day.add(-1, false);
  for (int doubling = 0; doubling < 33; ++doubling) day.merge(day.part());
  day.add(2, false);
  const pb::Scores scores = day.scores();
  EXPECT_EQ(scores.rows(), (uint64_t{3} << 33) + 1);
  EXPECT_DOUBLE_EQ(scores.auc(), 0.75 * 0x1p33 / (0x1p33 + 1));
  EXPECT_NEAR(scores.logloss(), (2 * std::log1p(std::exp(-1)) + std::log1p(std::exp(1))) / 3, 1e-9);
}

}  // namespace
}  // namespace clickmill
