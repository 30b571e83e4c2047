#include <gtest/gtest.h>

#include "tests/compute/harness.h"

namespace clickmill {
namespace {

TEST(Adam, FollowsTheTextbookForSeveralSteps) {
  constexpr int kSize = 19;
  Parameters parameters;
  parameters.declare({"w", {kSize}});
  const auto backend = cpu::make_backend(parameters, {});
  Random random(4);
  Array weights = Array::Zero(kSize);
  Array mean = weights;
  Array square = weights;
  for (int step = 1; step <= 5; ++step) {
    const Array sums = random_array(random, kSize);
    backend->write(Arena::kGradients, 0, std::vector<float>(sums.begin(), sums.end()));
    backend->update(as_adam_step({.rate = 0.01, .gradient_scale = 0.25}, step));
    mean = 0.9 * mean + 0.1 * sums / 4;
    square = 0.999 * square + 0.001 * (sums / 4).square();
    weights -= 0.01 * mean / (1 - std::pow(0.9, step)) /
               ((square / (1 - std::pow(0.999, step))).sqrt() + 1e-8);
  }
  std::vector<float> actual(kSize);
  backend->read(Arena::kWeights, 0, actual);
  expect_close(Eigen::Map<Eigen::ArrayXf>(actual.data(), kSize).cast<double>(), weights, 1e-5,
               "weights");
}

TEST(Sgd, StepsWithItsPenaltyWhileAStatisticFollowsTheBatch) {
  Parameters parameters;
  parameters.declare({"statistic", {1}, {}, true});
  parameters.declare({"w", {1}});
  const auto backend = cpu::make_backend(parameters, {});
  for (const Parameter& parameter : parameters.all()) {
    backend->write(Arena::kWeights, parameter.offset, std::vector<float>{2});
    backend->write(Arena::kGradients, parameter.offset, std::vector<float>{8});
  }
  backend->update({.rate = 0.5, .gradient_scale = 0.25, .l2 = 0.125, .statistics_rate = 0.5});
  std::vector<float> arena(parameters.arena_size());
  backend->read(Arena::kWeights, 0, arena);
  EXPECT_EQ(arena[parameters.all()[0].offset], 5);
  EXPECT_EQ(arena[parameters.all()[1].offset], 2 - 0.5 * (2 + 0.25));
}

}  // namespace
}  // namespace clickmill
