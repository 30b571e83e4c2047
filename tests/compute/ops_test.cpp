#include "compute/ops.h"

#include <set>

#include <gtest/gtest.h>

#include "compute/passes/passes.h"
#include "tests/compute/harness.h"

namespace clickmill {
namespace {

struct OpCase {
  const char* name;
  std::vector<Shape> operands;
  Var (*apply)(const Vars& x);
};

// Each lane starts anew at steps 0 and 3 of 5.
Var restarts(const Var& x) {
  const Var flags =
      concat({x.builder().constant(0, {x[0], 1}), x.builder().constant(1, {x[0], 1})});
  return take(flags, {0, 1, 1, 0, 1});
}

// A length of 31 takes every width of vector, from 16 lanes down to 1.
const std::vector<OpCase>& op_cases() {
  // clang-format off
  static const std::vector<OpCase> cases = {
      {"Add", {{5, 31}, {5, 31}}, [](const Vars& x) { return x[0] + x[1]; }},
      {"AddBias", {{5, 31}, {31}}, [](const Vars& x) { return x[0] + x[1]; }},
      {"AddToItself", {{5, 1}}, [](const Vars& x) { return x[0] + x[0] + 2; }},
      {"SubtractFromColumn", {{5, 1}, {5, 31}}, [](const Vars& x) { return x[0] - x[1]; }},
      {"MultiplyByFields", {{5, 3, 31}, {5, 3, 1}}, [](const Vars& x) { return x[0] * x[1]; }},
      {"MultiplyOuter", {{5, 3, 1, 7}, {5, 1, 4, 7}}, [](const Vars& x) { return x[0] * x[1]; }},
      {"MultiplyRowByColumn", {{1, 9}, {6, 1}}, [](const Vars& x) { return x[0] * x[1]; }},
      {"Square", {{5, 31}}, [](const Vars& x) { return square(x[0]); }},
      {"Relu", {{5, 31}}, [](const Vars& x) { return relu(x[0]); }},
      {"Sigmoid", {{5, 31}}, [](const Vars& x) { return sigmoid(3 * x[0]); }},
      {"Exp", {{5, 31}}, [](const Vars& x) { return exp(x[0]); }},
      {"Reciprocal", {{5, 31}}, [](const Vars& x) { return reciprocal(square(x[0]) + 1); }},
      {"InverseRoot", {{5, 31}}, [](const Vars& x) { return inverse_root(square(x[0]) + 1); }},
      {"Noise", {{50, 31}}, [](const Vars& x) { return square(add_noise(x[0], 0.5)); }},
      {"Dropout", {{300, 500}}, [](const Vars& x) { return dropout(x[0], 0.3); }},
      {"Logloss", {{31, 1}}, [](const Vars& x) { return logloss(5 * x[0], x[0].builder().constant(1)); }},
      {"Broadcast", {{5, 1, 3}}, [](const Vars& x) { return broadcast(x[0], {5, 4, 3}); }},
      {"Reshape", {{6, 4}}, [](const Vars& x) { return relu(reshape(sigmoid(x[0]), {-1, 3})); }},
      {"Transpose", {{2, 5, 31}}, [](const Vars& x) { return transpose(x[0]); }},
      {"Take", {{5, 2, 9}}, [](const Vars& x) { return take(x[0], {3, 4, 5, 0, 4, 4, 8}); }},
      {"Slice", {{5, 40}}, [](const Vars& x) { return slice(x[0], 3, 31); }},
      {"Concat", {{5, 2, 31}, {5, 2, 1}, {5, 2, 4}}, [](const Vars& x) { return concat(x); }},
      {"MaxOfVectors", {{5, 3, 31}}, [](const Vars& x) { return max(x[0], 2); }},
      {"MaxOfFields", {{5, 3, 7}}, [](const Vars& x) { return max(x[0], 1); }},
      {"Softmax", {{5, 3, 31}}, [](const Vars& x) { return softmax(x[0] + 200); }},
      {"SumOfRows", {{700, 301}}, [](const Vars& x) { return sum(x[0], 0); }},
      {"SumOfFields", {{5, 3, 31}}, [](const Vars& x) { return sum(x[0], 1); }},
      {"MeanOfVectors", {{5, 3, 77}}, [](const Vars& x) { return mean(x[0], -1); }},
      {"CentreOnTheBatch", {{9, 5}}, [](const Vars& x) { return x[0] - mean(x[0], 0); }},
      {"MatMul", {{33, 40}, {40, 35}}, [](const Vars& x) { return matmul(x[0], x[1]); }},
      {"MatMulOfFields", {{5, 3, 4}, {4, 6}}, [](const Vars& x) { return matmul(x[0], x[1]); }},
      {"MatMulToOneColumn", {{5, 31}, {31, 1}}, [](const Vars& x) { return matmul(x[0], x[1]); }},
      {"RowMatMul", {{3, 7, 5}, {3, 5, 95}}, [](const Vars& x) { return row_matmul(x[0], x[1]); }},
      {"Gru", {{7, 5, 111}, {37, 111}, {111}}, [](const Vars& x) { return recurrence(fn::GruCell{}, x[0], 0.2 * x[1], x[2], restarts(x[0])); }},
      {"Rnn", {{2, 5, 37}, {37, 37}, {37}}, [](const Vars& x) { return recurrence(fn::RnnCell{}, x[0], 0.2 * x[1], x[2], restarts(x[0])); }},
      {"FieldMatMul", {{21, 3, 7}, {3, 7, 63}}, [](const Vars& x) { return field_matmul(x[0], x[1]); }},
      {"FieldMatMulToOneColumn", {{5, 3, 7}, {3, 7, 1}}, [](const Vars& x) { return field_matmul(x[0], x[1]); }},
      {"Bilinear", {{21, 6, 7}, {7, 105}}, [](const Vars& x) { return pair_bilinear(x[0], x[1]); }},
      {"BilinearOfTwoNumbers", {{1, 2, 1}, {1, 1}}, [](const Vars& x) { return pair_bilinear(x[0], x[1]); }},
      {"BilinearWithScales", {{21, 6, 7}, {7, 105}, {21, 6}}, [](const Vars& x) { return pair_bilinear(x[0], x[1], x[2]); }},
  };
  // clang-format on
  return cases;
}

// Random weights on the result, so that each of its elements matters differently.
void finish_case(GraphCase& test, GraphBuilder& graph, const Var& result, const Vars& inputs,
                 Random& random) {
  test.arguments.inputs.push_back(random_array(random, size_of(result.shape())));
  const Var loss = sum_to(result * graph.input(result.shape()), {1});
  const Vars gradients = graph.differentiate(loss, inputs);
  graph.output(loss);
  for (const Var& gradient : gradients) graph.output(gradient);
  graph.output(result);
  test.graph = graph.finish();
  test.randomise_parameters(random);
}

GraphCase make_op_case(const OpCase& op) {
  GraphCase test;
  GraphBuilder graph(test.parameters);
  Vars operands;
  for (const Shape& shape : op.operands) {
    operands.push_back(graph.parameter({std::to_string(operands.size()), shape}));
  }
  Random random(1);
  finish_case(test, graph, op.apply(operands), {}, random);
  return test;
}

// Three rows of two fields. The fields own keys 0 to 2 and 3 to 4; key 1 is not used.
GraphCase make_gather_case(int64_t dim, bool lists) {
  GraphCase test;
  GraphBuilder graph(test.parameters);
  Random random(1);
  const Var table = graph.input({kVarying, dim});
  CellIndex cells{3, graph.input({3}, DType::kInt), graph.input({kVarying}, DType::kInt),
                  graph.input({7}, DType::kInt)};
  if (!lists) cells.offsets = {};
  test.arguments.inputs = {random_array(random, 5 * dim), Array{{0, 3, 5}},
                           Array{{2, 0, 2, 3, 4, 4, 3, 3, 4}}, Array{{0, 1, 2, 3, 5, 6, 9}}};
  test.differentiated_inputs = {0};
  finish_case(test, graph, gather(table, cells), {table}, random);
  return test;
}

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

TEST(Gather, AListIsTheMeanOfItsItems) {
  const GraphCase test = make_gather_case(1, true);
  const Array& table = test.arguments.inputs[0];
  const Array cells = reference::evaluate(test.graph, test.arguments).outputs.back();
  EXPECT_DOUBLE_EQ(cells[0], table[2]);
  EXPECT_DOUBLE_EQ(cells[1], (table[3] + table[4]) / 2);
}

TEST(Ops, TheCasesReachEveryPrimitiveAndEveryFunction) {
  std::vector<Graph> graphs = {make_gather_case(2, true).graph};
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
  graph.output(dropout(graph.constant(1, {200, 500}), 0.3));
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
  graph.output(add_noise(graph.constant(0, {200, 500}), 2));
  test.graph = graph.finish();
  const Array noise = run_on_cpu(test, {}).outputs[0];
  EXPECT_NEAR(noise.mean(), 0, 0.03);
  EXPECT_NEAR(noise.square().mean(), 4, 0.08);
  EXPECT_NEAR((noise.abs() > 2 * 1.96).cast<double>().mean(), 0.05, 0.003);
}

TEST(Logloss, IsFiniteForAnyLogit) {
  GraphCase test;
  GraphBuilder graph(test.parameters);
  const Var logits = graph.input({4, 1});
  graph.output(logloss(logits, graph.constant(1)));
  graph.output(sigmoid(logits));
  test.graph = graph.finish();
  test.arguments.inputs = {Array{{-1e4, -200, 0, 1e30}}};
  const reference::Results results = run_on_cpu(test, {});
  expect_close(results.outputs[0], Array{{1e4, 200, std::log(2), 0}}, 1e-7, "loss");
  expect_close(results.outputs[1], Array{{0, 0, 0.5, 1}}, 1e-7, "sigmoid");
}

}  // namespace
}  // namespace clickmill
