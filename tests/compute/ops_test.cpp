#include "compute/ops.h"

#include <set>

#include <gtest/gtest.h>

#include "compute/passes/passes.h"
#include "tests/compute/op_cases.h"

namespace clickmill {
namespace {

class Op : public testing::TestWithParam<OpCase> {};

TEST_P(Op, GradientMatchesFiniteDifferences) {
  expect_gradients_match_finite_differences(make_op_case(GetParam()));
}

TEST_P(Op, CpuMatchesReference) { expect_cpu_matches_reference(make_op_case(GetParam())); }

INSTANTIATE_TEST_SUITE_P(Each, Op, testing::ValuesIn(op_cases()),
                         [](const auto& each) { return each.param.name; });

TEST(Gather, PassesBothChecksWithAndWithoutLists) {
  for (const int64_t dim : {1, 31}) {
    for (const bool lists : {false, true}) {
      expect_gradients_match_finite_differences(make_gather_case(dim, lists));
      expect_cpu_matches_reference(make_gather_case(dim, lists));
    }
  }
}

TEST(Gather, AListIsTheMeanOrTheSumOfItsItems) {
  const GraphCase test = make_gather_case(1, true);
  const Array& table = test.arguments.inputs[0];
  const Array cells = reference::evaluate(test.graph, test.arguments).outputs.back();
  EXPECT_DOUBLE_EQ(cells[0], table[2]);
  EXPECT_DOUBLE_EQ(cells[1], (table[3] + table[4]) / 2);
  EXPECT_DOUBLE_EQ(cells[2], table[3] + table[4]);
}

TEST(Attention, PassesBothChecks) {
  for (const auto& [dim, units] : {std::pair(1, 1), std::pair(3, 31), std::pair(31, 5)}) {
    expect_gradients_match_finite_differences(make_attention_case(dim, units));
    expect_cpu_matches_reference(make_attention_case(dim, units));
  }
}

TEST(Attention, AnEmptyListGivesZerosAndALoneItemItself) {
  const GraphCase test = make_attention_case(1, 3);
  const Array& table = test.arguments.inputs[0];
  const Array& index = test.arguments.inputs[2];
  const Array pooled = reference::evaluate(test.graph, test.arguments).outputs.back();
  EXPECT_TRUE(pooled.segment(2, 2).isZero(0));
  EXPECT_DOUBLE_EQ(pooled[4], table[static_cast<int>(index[7])]);
  EXPECT_DOUBLE_EQ(pooled[5], table[static_cast<int>(index[48])]);
}

TEST(Ops, TheCasesReachEveryPrimitiveAndEveryFunction) {
  std::vector<Graph> graphs = {make_gather_case(2, true).graph, make_attention_case(2, 3).graph};
  for (const OpCase& op : op_cases()) lower_precision(graphs.emplace_back(make_op_case(op).graph));
  std::set<size_t> primitives;
  std::set<size_t> functions;
  for (const Graph& graph : graphs) {
    for (const Node& node : graph.nodes) {
      primitives.insert(node.op.index());
      if (const auto* map = std::get_if<op::Map>(&node.op)) functions.insert(map->function.index());
    }
  }
  EXPECT_EQ(primitives.size(), std::variant_size_v<op::Op>);
  EXPECT_EQ(functions.size(), std::variant_size_v<fn::Function>);
}

TEST(Dropout, DropsItsShareKeepsTheMeanAndChangesWithTheStep) {
  GraphCase test;
  GraphBuilder graph(test.parameters);
  graph.output("y", dropout(graph.constant(1, {200, 500}), 0.3));
  test.graph = graph.finish();
  const Array first = run_on_cpu(test, {}).outputs[0];
  test.arguments.step = 1;
  const Array second = run_on_cpu(test, {}).outputs[0];
  // Each bound is over four standard deviations.
  EXPECT_NEAR((first == 0).cast<double>().mean(), 0.3, 0.007);
  EXPECT_NEAR(first.mean(), 1, 0.01);
  EXPECT_NEAR((first == 0 && second == 0).cast<double>().mean(), 0.09, 0.005);
}

TEST(Noise, IsNormalWithTheGivenDeviation) {
  GraphCase test;
  GraphBuilder graph(test.parameters);
  graph.output("y", add_noise(graph.constant(0, {200, 500}), 2));
  test.graph = graph.finish();
  const Array noise = run_on_cpu(test, {}).outputs[0];
  EXPECT_NEAR(noise.mean(), 0, 0.03);
  EXPECT_NEAR(noise.square().mean(), 4, 0.08);
  EXPECT_NEAR((noise.abs() > 2 * 1.96).cast<double>().mean(), 0.05, 0.003);
}

TEST(Logloss, IsFiniteForAnyLogit) {
  GraphCase test;
  GraphBuilder graph(test.parameters);
  const Var logits = graph.input("x", {4, 1});
  graph.output("y", logloss(logits, graph.constant(1)));
  graph.output("y", sigmoid(logits));
  test.graph = graph.finish();
  test.arguments.inputs = {Array{{-1e4, -200, 0, 1e30}}};
  const reference::Results results = run_on_cpu(test, {});
  expect_close(results.outputs[0], Array{{1e4, 200, std::log(2), 0}}, 1e-7, "loss");
  expect_close(results.outputs[1], Array{{0, 0, 0.5, 1}}, 1e-7, "sigmoid");
}

}  // namespace
}  // namespace clickmill
