#include "ps/table.h"

#include <numeric>

#include "base/random.h"
#include "store/shard_view.h"
#include "tests/ps/tables.h"

namespace clickmill {
namespace {

using testing::ElementsAre;

TEST(Table, AKeyGetsItsRowAtTheMinimumCountAndReadingCountsNothing) {
  Table table(spec_with(2, 4));
  const std::vector<Key> key = {hash_of(1)};
  EXPECT_THAT(pull(table, key, 2).found, ElementsAre(0));
  for (int i = 0; i < 5; ++i) EXPECT_THAT(pull(table, key).found, ElementsAre(0));
  EXPECT_THAT(pull(table, key, 1).found, ElementsAre(0));
  EXPECT_THAT(pull(table, key, 1).found, ElementsAre(1));
  EXPECT_THAT(pull(table, key).found, ElementsAre(1));
  EXPECT_THAT(pull(table, {hash_of(2)}, 4).found, ElementsAre(1));
}

TEST(Table, YoungRowsAreAtTimesWithheldFromTrainingButNeverFromReading) {
  Table table({.dim = 0});
  const std::vector<Key> keys = keys_from(0, 20'000);
  EXPECT_NEAR(static_cast<double>(pull(table, keys, 2).leases.size()), 10'000, 300);
  const std::vector<float> gradients(keys.size());
  for (int i = 0; i < 8; ++i) {
    const Pulled all = pull(table, keys, KeySet::kMostOccurrences);
    ASSERT_EQ(all.leases.size(), keys.size());
    table.update(all.leases, gradients.data());
  }
  EXPECT_NEAR(static_cast<double>(pull(table, keys, 1).leases.size()), 18'000, 200);
  EXPECT_EQ(pull(table, keys).leases.size(), keys.size());
}

TEST(Table, KeysThatShareATagKeepRowsOfTheirOwn) {
  Table table(spec_with(0, 1));
  std::vector<Key> keys(100);
  std::iota(keys.begin(), keys.end(), Key{1} << 60);
  std::vector<float> gradients(keys.size());
  std::iota(gradients.begin(), gradients.end(), 1.0F);
  table.update(pull(table, keys, 1).leases, gradients.data());
  const std::vector<float> weights = pull(table, keys).values;
  EXPECT_EQ(std::set(weights.begin(), weights.end()).size(), keys.size());
}

TEST(Table, ANewRowDependsOnlyOnTheSeedAndTheKey) {
  const std::vector<Key> keys = keys_from(0, 100'000);
  Table grown(spec_with(3, 1));
  const std::vector<float> all = pull(grown, keys, 1).values;
  Table fresh(spec_with(3, 1));
  EXPECT_EQ(pull(fresh, {keys.back()}, 1).values, std::vector(all.end() - 4, all.end()));
  EXPECT_EQ(pull(grown, keys).values, all);
  EXPECT_NEAR(std::sqrt(std::inner_product(all.begin(), all.end(), all.begin(), 0.0) / 300'000),
              0.01, 1e-4);
}

TEST(Table, AdagradHasOneSumForTheEmbeddingAndDampingShortensAStaleStep) {
  TableSpec spec = spec_with(2, 1);
  spec.settings = {
      .rate = 0.02, .linear_rate = 0.05, .start_deviation = 0, .damping = 0.5, .min_count = 1};
  Table table(spec);
  const Pulled first = pull(table, {7}, 1);
  const Pulled second = pull(table, {7}, 1);
  const std::vector<float> gradient = {3, 4, 2};
  table.update(first.leases, gradient.data());
  const double vector_step = 0.02 / std::sqrt(1 + 12.5);
  const double weight_step = 0.05 / std::sqrt(1 + 4);
  std::vector<float> row = pull(table, {7}).values;
  EXPECT_NEAR(row[1], -4 * vector_step, 1e-7);
  EXPECT_NEAR(row[2], -2 * weight_step, 1e-7);

  table.update(second.leases, gradient.data());  // Staleness 1, and the row's second update.
  row = pull(table, {7}).values;
  const double damping = 0.5 * 10 * (1 + 1.0 / 64);
  EXPECT_NEAR(row[1], -4 * (vector_step + 1 / (std::sqrt(26) / 0.02 + damping * 2 * 25 / 2)), 1e-7);
  EXPECT_NEAR(row[2], -2 * (weight_step + 1 / (std::sqrt(9) / 0.05 + damping * 8 / 2)), 1e-7);
}

TEST(Table, ASavedTableGoesOnExactlyAsTheOriginalAndCanBeMapped) {
  const std::vector<Key> keys = keys_from(0, 60'000);
  const std::vector<Key> half(keys.begin(), keys.begin() + 30'000);
  Table original(spec_with(3, 2));
  const std::vector<float> gradients(4 * keys.size(), 0.7F);
  pull(original, keys, 1);
  original.update(pull(original, half, 1).leases, gradients.data());

  const TempDir dir;
  const Checkpoint checkpoint = saved_table(original, dir);
  Table loaded(spec_with(3, 2));
  loaded.load({}, checkpoint, {});

  for (size_t i = 0; i < keys.size(); i += 7) {
    const ShardView view(checkpoint, checkpoint.shard(0, shard_of(keys[i])));
    const int64_t at = view.find(keys[i], 0);
    EXPECT_EQ(at < 0 ? std::vector<float>() : std::vector(view.row(at), view.row(at) + 4),
              pull(original, {keys[i]}).values);
  }
  for (Table* table : {&original, &loaded}) {
    table->update(pull(*table, keys, 1).leases, gradients.data());
  }
  EXPECT_EQ(pull(loaded, keys).values.size(), gradients.size());
  EXPECT_EQ(pull(loaded, keys).values, pull(original, keys).values);
}

// The linear weight after gradients of 2 and then -1, each pulled after the push before.
double after_two_steps(const TableSettings& settings) {
  Table table({settings});
  for (const float gradient : {2.0F, -1.0F}) table.update(pull(table, {7}, 255).leases, &gradient);
  return pull(table, {7}).values[0];
}

TEST(Table, EachOptimizerFollowsItsTextbook) {
  using Optimizer = TableSettings::Optimizer;
  EXPECT_NEAR(after_two_steps({.optimizer = Optimizer::kSgd, .linear_rate = 0.1, .l2 = 0.5}),
              -0.2 - 0.1 * (-1 - 0.1), 1e-6);

  const double mean = (0.9 * 0.2 - 0.1) / (1 - 0.81);
  const double square = (0.999 * 0.004 + 0.001) / (1 - 0.999 * 0.999);
  EXPECT_NEAR(after_two_steps({.optimizer = Optimizer::kAdam, .linear_rate = 0.1}),
              -0.1 - 0.1 * mean / std::sqrt(square), 1e-5);

  const double first = -(2 - 0.25) / (3 / 0.1 + 0.5);
  const double z = 2 - 1 - (std::sqrt(5) - 2) / 0.1 * first;
  EXPECT_NEAR(
      after_two_steps({.optimizer = Optimizer::kFtrl, .linear_rate = 0.1, .l1 = 0.25, .l2 = 0.5}),
      -(z - 0.25) / ((1 + std::sqrt(5)) / 0.1 + 0.5), 1e-6);
  EXPECT_EQ(after_two_steps({.optimizer = Optimizer::kFtrl, .l1 = 2}), 0);
}

TEST(Table, FtrlKeepsARowsStartWhileItsGradientIsZero) {
  Table table({{.optimizer = TableSettings::Optimizer::kFtrl, .l2 = 3}, 2});
  const Pulled start = pull(table, {7}, 255);
  table.update(start.leases, std::vector<float>(3).data());
  EXPECT_NE(start.values[0], 0);
  EXPECT_THAT(pull(table, {7}).values, testing::Pointwise(testing::FloatEq(), start.values));
}

}  // namespace
}  // namespace clickmill
