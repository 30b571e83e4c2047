#include <gtest/gtest.h>

#include "compute/ops.h"
#include "tests/compute/harness.h"

namespace clickmill {
namespace {

// As in a dataset with few clicks. Rounded to the nearest byte, the small gradients would all be
// lost.
TEST(Int8, SmallGradientsCountBesideALargeOne) {
  constexpr int64_t kRows = 2048;
  constexpr int64_t kWidth = 96;
  GraphCase test;
  GraphBuilder graph(test.parameters);
  const Var x = graph.input("x", {kRows, kWidth});
  const Var losses =
      matmul(x, graph.parameter({"w", {kWidth, kWidth}})) * graph.input("x", {kRows, 1});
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
    graph.output("y", matmul(graph.input("x", {kRows, kLength}),
                             graph.parameter({"w", {kLength, kColumns}})));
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

}  // namespace
}  // namespace clickmill
