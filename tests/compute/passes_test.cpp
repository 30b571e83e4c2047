#include "compute/passes/passes.h"

#include <gtest/gtest.h>

#include "compute/ops.h"
#include "tests/compute/harness.h"

namespace clickmill {
namespace {

TEST(Fusion, TheWorkBetweenTwoProductsIsOneStage) {
  Parameters parameters;
  GraphBuilder graph(parameters);
  const Var w = graph.parameter({"w", {8, 8}});
  const Var h = dropout(relu(matmul(graph.input({16, 8}), w) + graph.parameter({"b", {8}})), 0.5);
  graph.output(matmul(h, w));
  const std::vector<Stage> stages = fuse(graph.finish());
  ASSERT_EQ(stages.size(), 3);
  EXPECT_EQ(stages[1].nodes.size(), 5);
}

TEST(Fusion, ThinProductsAndWorkOnEachFieldJoinTheirRowsStage) {
  Parameters parameters;
  GraphBuilder graph(parameters);
  const Var table = graph.input({kVarying, 4});
  const Var e =
      gather(table, {16, graph.input({4}, DType::kInt), graph.input({kVarying}, DType::kInt)});
  graph.output(sum_each_row(relu(matmul(e, graph.parameter({"w", {4, 5}})))));
  Graph finished = graph.finish();
  EXPECT_EQ(product_flops(finished), 2 * 16 * 3 * 4 * 5);
  tile_thin_products(finished);
  EXPECT_EQ(fuse(finished).size(), 1);
}

// As in a log with few clicks. Rounded to the nearest byte, the small gradients would all be lost.
TEST(Int8, SmallGradientsCountBesideALargeOne) {
  constexpr int64_t kRows = 2048;
  constexpr int64_t kWidth = 96;
  GraphCase test;
  GraphBuilder graph(test.parameters);
  const Var x = graph.input({kRows, kWidth});
  const Var losses = matmul(x, graph.parameter({"w", {kWidth, kWidth}})) * graph.input({kRows, 1});
  graph.differentiate(losses, {});
  test.graph = graph.finish();
  Random random(1);
  test.randomise_parameters(random);
  Array slopes = Array::Constant(kRows, 0.003);
  for (int64_t row = 0; row < kRows; row += 256) slopes[row + random.below(256)] = -1;
  test.arguments.inputs = {Array::Ones(kRows * kWidth), slopes};
  for (const cpu::Kernels* kernels : cpu::supported_kernels()) {
    const Array gradient =
        run_on_cpu(test, {2, ComputeSettings::Precision::kInt8, kernels}).gradients[0];
    EXPECT_NEAR(gradient.mean(), slopes.sum(), 0.1 * 0.003 * kRows) << kernels->name;
  }
}

class Int16 : public testing::Test {
 protected:
  Int16() {
    GraphBuilder graph(test.parameters);
    graph.output(
        matmul(graph.input({kRows, kLength}), graph.parameter({"w", {kLength, kColumns}})));
    test.graph = graph.finish();
    test.randomise_parameters(random);
    test.arguments.inputs = {random_array(random, kRows * kLength)};
  }

  Array product(const cpu::Kernels* kernels) const {
    return run_on_cpu(test, {2, ComputeSettings::Precision::kInt16, kernels}).outputs[0];
  }
  void expect_each_row_close() const {
    const Array exact = reference::evaluate(test.graph, test.arguments).outputs[0];
    for (const cpu::Kernels* kernels : cpu::supported_kernels()) {
      const Array actual = product(kernels);
      for (int64_t at = 0; at < exact.size(); at += kColumns) {
        expect_close(actual.segment(at, kColumns), exact.segment(at, kColumns), 1.2e-3,
                     kernels->name, 0);
      }
    }
  }
  auto row(int64_t index) { return test.arguments.inputs[0].segment(index * kLength, kLength); }

  static constexpr int64_t kRows = 141;
  static constexpr int64_t kLength = 515;
  static constexpr int64_t kColumns = 531;
  Random random{5};
  GraphCase test;
};

TEST_F(Int16, EachRowIsRightToAboutAThousandthWhateverItsSize) {
  row(0) *= 0x1p40;
  row(1) *= 0x1p-30;
  row(2) = 0;
  expect_each_row_close();
}

TEST_F(Int16, NoSumOverflows) {
  test.arguments.inputs[0] = 1;
  row(1) = -1;
  row(2) = 0;
  row(2)[7] = 3;
  test.arguments.parameters[0] = 1;
  expect_each_row_close();
  test.arguments.parameters[0] = 0;
  test.arguments.parameters[0].segment((7 + 128) * kColumns, kColumns) = 5;
  test.arguments.parameters[0].segment(7 * kColumns, kColumns) = 5;
  test.arguments.inputs[0] = row(2).replicate(kRows, 1).eval();
  expect_each_row_close();
}

TEST_F(Int16, ARowOwesNothingToItsNeighboursAndANanIsKept) {
  for (const cpu::Kernels* kernels : cpu::supported_kernels()) {
    row(0) = 1;
    const Array before = product(kernels);
    row(0)[300] = NAN;
    const Array after = product(kernels);
    EXPECT_TRUE(after.head(kColumns).isNaN().all());
    EXPECT_TRUE((after == before).tail(after.size() - kColumns).all());
  }
}

TEST(MemoryPlanning, BuffersInUseTogetherNeverOverlapAndOthersShare) {
  Random random(3);
  std::vector<Lifetime> buffers;
  int64_t total = 0;
  for (int i = 0; i < 200; ++i) {
    const auto first = static_cast<int>(random.below(100));
    buffers.push_back({static_cast<int64_t>(1 + random.below(5000)), first,
                       first + static_cast<int>(random.below(10))});
    total += buffers.back().bytes;
  }
  const MemoryPlan plan = plan_memory(buffers);
  for (size_t a = 0; a < buffers.size(); ++a) {
    EXPECT_LE(plan.offsets[a] + buffers[a].bytes, plan.bytes);
    for (size_t b = 0; b < a; ++b) {
      if (buffers[a].last < buffers[b].first || buffers[b].last < buffers[a].first) continue;
      EXPECT_TRUE(plan.offsets[a] + buffers[a].bytes <= plan.offsets[b] ||
                  plan.offsets[b] + buffers[b].bytes <= plan.offsets[a]);
    }
  }
  EXPECT_LT(plan.bytes, total / 4);
}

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
