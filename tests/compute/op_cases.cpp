#include "tests/compute/op_cases.h"

#include "compute/ops.h"

namespace clickmill {
namespace {

// Each sequence restarts at steps 0 and 3 of 5.
Var restarts(const Var& x) {
  const Var flags =
      concat({x.builder().constant(0, {x[0], 1}), x.builder().constant(1, {x[0], 1})});
  return index_select(flags, {0, 1, 1, 0, 1});
}

}  // namespace

// A length of 31 takes every SIMD width, from 16 lanes down to 1.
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
      {"PoissonLoss", {{31, 1}}, [](const Vars& x) { return poisson_loss(x[0], 3 * at_least(x[0], x[0].builder().constant(0))); }},
      {"Broadcast", {{5, 1, 3}}, [](const Vars& x) { return broadcast(x[0], {5, 4, 3}); }},
      {"Reshape", {{6, 4}}, [](const Vars& x) { return relu(reshape(sigmoid(x[0]), {-1, 3})); }},
      {"Transpose", {{2, 5, 31}}, [](const Vars& x) { return transpose(x[0]); }},
      {"IndexSelect", {{5, 2, 9}}, [](const Vars& x) { return index_select(x[0], {3, 4, 5, 0, 4, 4, 8}); }},
      {"Slice", {{5, 40}}, [](const Vars& x) { return slice(x[0], 3, 31); }},
      {"Concat", {{5, 2, 31}, {5, 2, 1}, {5, 2, 4}}, [](const Vars& x) { return concat(x); }},
      {"ConcatOfMany", {{5, 2}, {5, 3}}, [](const Vars& x) { return concat({x[0], x[1], x[0], x[0], x[1], x[1], x[0], x[1]}); }},
      {"SlicesThatOverlap", {{5, 8}}, [](const Vars& x) { return slice(x[0], 0, 4) * slice(x[0], 2, 4); }},
      {"MaxOfVectors", {{5, 3, 31}}, [](const Vars& x) { return max(x[0], 2); }},
      {"MaxOfFields", {{5, 3, 7}}, [](const Vars& x) { return max(x[0], 1); }},
      {"Softmax", {{5, 3, 31}}, [](const Vars& x) { return softmax(x[0] + 200); }},
      {"SumOfRows", {{700, 301}}, [](const Vars& x) { return sum(x[0], 0); }},
      {"SumOfFields", {{5, 3, 31}}, [](const Vars& x) { return sum(x[0], 1); }},
      {"MeanOfVectors", {{5, 3, 77}}, [](const Vars& x) { return mean(x[0], -1); }},
      {"CentreOnTheBatch", {{9, 5}}, [](const Vars& x) { return x[0] - mean(x[0], 0); }},
      {"MatMul", {{33, 40}, {40, 35}}, [](const Vars& x) { return matmul(x[0], x[1]); }},
      {"LargeMatMul", {{45, 261}, {261, 67}}, [](const Vars& x) { return matmul(x[0], x[1]); }},
      {"ShortMatMul", {{61, 601}, {601, 530}}, [](const Vars& x) { return matmul(x[0], x[1]); }},
      {"TallMatMul", {{135, 261}, {261, 67}}, [](const Vars& x) { return matmul(x[0], x[1]); }},
      {"MatMulOfFields", {{5, 3, 4}, {4, 6}}, [](const Vars& x) { return matmul(x[0], x[1]); }},
      {"MatMulToOneColumn", {{5, 31}, {31, 1}}, [](const Vars& x) { return matmul(x[0], x[1]); }},
      {"RowMatMul", {{3, 7, 5}, {3, 5, 95}}, [](const Vars& x) { return row_matmul(x[0], x[1]); }},
      {"OuterProducts", {{3, 19, 1}, {3, 1, 37}}, [](const Vars& x) { return row_matmul(x[0], x[1]); }},
      {"InnerProducts", {{3, 7, 5}, {3, 11, 5}}, [](const Vars& x) { return inner_products(x[0], x[1]); }},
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

void finish_case(GraphCase& test, GraphBuilder& graph, const Var& result, const Vars& inputs,
                 Random& random) {
  test.arguments.inputs.push_back(random_array(random, size_of(result.shape())));
  const Var loss = sum_to(result * graph.input("x", result.shape()), {1});
  const Vars gradients = graph.differentiate(loss, inputs);
  graph.output("y", loss);
  for (const Var& gradient : gradients) graph.output("y", gradient);
  graph.output("y", result);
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

// Three rows of three fields. The first two own keys 0 to 2 and 3 to 4, and key 1 is not used. The
// third shares the second's keys, and sums its lists.
GraphCase make_gather_case(int64_t dim, bool lists) {
  GraphCase test;
  GraphBuilder graph(test.parameters);
  Random random(1);
  const Var table = graph.input("table", {kVarying, dim});
  CellIndex cells{3,
                  graph.input("starts", {4}, DType::kInt),
                  graph.input("index", {kVarying}, DType::kInt),
                  graph.input("offsets", {10}, DType::kInt),
                  {0, 0, 1}};
  if (!lists) cells.offsets = {};
  test.arguments.inputs = {random_array(random, 5 * dim), Array{{0, 3, 5, 5}},
                           Array{{2, 0, 2, 3, 4, 4, 3, 3, 4, 4, 3, 3, 4}},
                           Array{{0, 1, 2, 3, 5, 6, 9, 11, 12, 13}}};
  test.differentiated_inputs = {0};
  finish_case(test, graph, gather(table, cells), {table}, random);
  return test;
}

// Four rows of three fields, which share five keys. The first field is the candidate. The second's
// lists have 3, 0, 1 and 37 items, and the third's 2, 1, 1 and 37.
GraphCase make_attention_case(int64_t dim, int64_t units) {
  GraphCase test;
  GraphBuilder graph(test.parameters);
  Random random(1);
  const Var table = graph.input("table", {kVarying, dim});
  const CellIndex cells{4, graph.input("starts", {4}, DType::kInt),
                        graph.input("index", {kVarying}, DType::kInt),
                        graph.input("offsets", {13}, DType::kInt)};
  Array index(86);
  for (double& key : index) key = static_cast<double>(random.below(5));
  test.arguments.inputs = {random_array(random, 5 * dim), Array{{0, 5, 5, 5}}, index,
                           Array{{0, 1, 2, 3, 4, 7, 7, 8, 45, 47, 48, 49, 86}}};
  test.differentiated_inputs = {0};
  const Var query = slice(flatten(gather(table, cells)), 0, 2 * dim);
  const ListItems items = gather_items(table, cells, {1, 2});
  const Var pooled = attend(items, query, graph.parameter({"start", {4, units}}),
                            0.2 * graph.parameter({"w", {2, 2 * dim, units}}),
                            0.2 * graph.parameter({"v", {units + 1}}));
  test.arguments.inputs.push_back(random_array(random, size_of(pooled.shape())));
  const Var loss = sum_to(pooled * graph.input("x", pooled.shape()), {1});
  const Vars gradients = graph.differentiate(loss, {table, items.vectors});
  graph.output("loss", loss);
  graph.output("table", scatter_items(gradients[0], gradients[1], items));
  graph.output("pooled", pooled);
  test.graph = graph.finish();
  test.randomise_parameters(random);
  return test;
}

}  // namespace clickmill
