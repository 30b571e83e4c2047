#include "compute/passes/passes.h"

#include <gtest/gtest.h>

#include "compute/ops.h"
#include "tests/compute/op_cases.h"

namespace clickmill {
namespace {

TEST(Fusion, TheWorkBetweenTwoProductsIsOneStage) {
  Parameters parameters;
  GraphBuilder graph(parameters);
  const Var w = graph.parameter({"w", {8, 8}});
  const Var h =
      dropout(relu(matmul(graph.input("x", {16, 8}), w) + graph.parameter({"b", {8}})), 0.5);
  graph.output("y", matmul(h, w));
  const std::vector<Stage> stages = fuse(graph.finish());
  ASSERT_EQ(stages.size(), 3);
  EXPECT_EQ(stages[1].nodes.size(), 5);
}

TEST(Fusion, ThinProductsAndWorkOnEachFieldJoinTheirRowsStage) {
  Parameters parameters;
  GraphBuilder graph(parameters);
  const Var table = graph.input("x", {kVarying, 4});
  const Var e = gather(
      table, {16, graph.input("x", {4}, DType::kInt), graph.input("x", {kVarying}, DType::kInt)});
  graph.output("y", sum_each_row(relu(matmul(e, graph.parameter({"w", {4, 5}})))));
  Graph finished = graph.finish();
  EXPECT_EQ(product_flops(finished), 2 * 16 * 3 * 4 * 5);
  tile_products(finished, false);
  EXPECT_EQ(fuse(finished).size(), 1);
}

// A case whose batch is gathered, as a tower's is.
class Gathered : public testing::Test {
 protected:
  Var vectors(int64_t rows, int64_t fields, int64_t dim) {
    constexpr int kKeys = 50;
    const Var table = graph.input("x", {kVarying, dim});
    const CellIndex cells{rows, graph.input("x", {fields + 1}, DType::kInt),
                          graph.input("x", {kVarying}, DType::kInt)};
    Array index(rows * fields);
    for (double& key : index) key = static_cast<double>(random.below(kKeys));
    test.arguments.inputs = {random_array(random, kKeys * dim), Array::Zero(fields + 1), index};
    return gather(table, cells);
  }
  Var weights(const Shape& shape) {
    return graph.parameter({std::to_string(test.parameters.all().size()), shape});
  }
  void score(const Var& result) {
    graph.output("y", result);
    test.graph = graph.finish();
    test.randomise_parameters(random);
  }
  template <class Op>
  int64_t count(bool Op::*flag) const {
    return std::ranges::count_if(test.graph.nodes, [&](const Node& node) {
      return is_any<Op>(node) && std::get<Op>(node.op).*flag;
    });
  }

  GraphCase test;
  GraphBuilder graph{test.parameters};
  Random random{2};
};

TEST_F(Gathered, ALargeProductOfEachFieldIsOneStageWithItsGradients) {
  const Var e = vectors(45, 7, 70) * weights({70});
  finish_case(test, graph, matmul(e, slice(weights({70, 150}), 5, 141)), {}, random);
  expect_cpu_matches_reference(test);
  tile_products(test.graph, true);
  EXPECT_EQ(count(&op::MatMul::tiled), 3);
  EXPECT_EQ(std::ranges::count(fuse(test.graph), 45, &Stage::rows), 1);
}

TEST_F(Gathered, ScoringTakesATileThroughEveryLayer) {
  const Var h = sigmoid(matmul(flatten(vectors(300, 3, 90)), 0.1 * weights({270, 70})));
  score(matmul(h, weights({70, 33})));
  expect_cpu_matches_reference(test);
  tile_products(test.graph, true);
  EXPECT_EQ(count(&op::MatMul::tiled), 2);
}

TEST_F(Gathered, ScoringNeverStoresThePairs) {
  const Var e = vectors(150, 9, 11);
  const Var w = weights({11, pair_count(9) * 11});
  const Var scaled = flatten(pair_bilinear(e, w, flatten(mean(e, 2))));
  const Var plain = flatten(pair_bilinear(e, w));
  const Var first = matmul(scaled, weights({scaled[1], 40}));
  score(first + matmul(plain, weights({plain[1], 40})));
  expect_cpu_matches_reference(test);
  multiply_pairs_as_made(test.graph);
  EXPECT_EQ(count(&op::MatMul::of_pairs), 2);
  EXPECT_TRUE(std::ranges::none_of(test.graph.nodes, is_any<op::Bilinear>));
}

TEST_F(Gathered, BatchNormCostsScoringOneAddition) {
  const Var h = matmul(flatten(vectors(40, 3, 20)), weights({60, 33}));
  score(relu((h - weights({1, 33})) * exp(weights({1, 33})) * weights({33}) + weights({33})));
  expect_cpu_matches_reference(test);
  fold_scales(test.graph);
  EXPECT_FALSE(take_weight_work(test.graph).empty());
  EXPECT_EQ(std::ranges::count_if(test.graph.nodes, is_any<op::Map>), 2);
}

TEST_F(Gathered, WhatScoringMakesOfTheWeightsFollowsThem) {
  score(matmul(flatten(vectors(40, 3, 20)), exp(weights({60, 33}))));
  const auto backend = cpu::make_backend(test.parameters, {});
  const auto program = backend->compile(test.graph);
  for (int turn = 0; turn < 4; ++turn) {
    if (turn % 2 == 0) {
      test.randomise_parameters(random);
      write_parameters(*backend, test);
    }
    const CaseFeed feed(test);
    program->run(feed.feed);
    expect_close(feed.outputs()[0], reference::evaluate(test.graph, test.arguments).outputs[0],
                 0.02, "y");
  }
}

TEST_F(Gathered, AContextsShareOfAProductAndOfThePairsIsMadeOnce) {
  const Var e = vectors(40, 6, 16);
  score(matmul(flatten(e * 3), weights({96, 33})) + sum_each_row(square(e)));
  share_context(test.graph, {{2, {true, false, true, true, false, true}}});
  EXPECT_EQ(product_flops(test.graph), 2 * (40 * 32 + 64) * 33);
  for (const Node& node : test.graph.nodes) {
    if (is_any<op::Map, op::Sum>(node)) {
      EXPECT_LE(size_of(node.inputs[0].shape), 40 * 33);
    }
  }
}

TEST_F(Gathered, WithAMatrixUnitTheDefaultIsBfloat) {
  const Var e = vectors(300, 3, 70);
  const Var pairs = flatten(pair_bilinear(matmul(e, weights({70, 70})), weights({70, 210})));
  score(matmul(pairs, weights({210, 40})));
  EXPECT_TRUE((run_on_cpu(test, {.threads = 2, .matrix_unit = true}).outputs[0] ==
               run_on_cpu(test, {2, ComputeSettings::Precision::kBf16}).outputs[0])
                  .all());
}

TEST_F(Gathered, AnOuterProductIsMadeAgainForItsWeightsGradient) {
  const Var e = vectors(5, 8, 19) * weights({19});
  const Var pairs = row_matmul(reshape(e, {-1, 19, 1}), reshape(e, {-1, 1, 19}));
  finish_case(test, graph, matmul(flatten(pairs), weights({pairs[1] * pairs[2], 32})), {}, random);
  expect_cpu_matches_reference(test);
  const size_t nodes = test.graph.nodes.size();
  repeat_outer_products(test.graph);
  EXPECT_EQ(test.graph.nodes.size(), nodes + 1);
}

TEST_F(Gathered, AConcatIsOneIndexAdd) {
  const Var e = vectors(5, 2, 3);
  score(concat({e, square(e), exp(e)}));
  join_index_adds(test.graph, 3);
  EXPECT_EQ(std::ranges::count_if(test.graph.nodes, is_any<op::IndexAdd>), 1);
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

}  // namespace
}  // namespace clickmill
