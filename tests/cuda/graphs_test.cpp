// Every op and every model on the CUDA back end, against the reference and the CPU.

#include <tuple>

#include <gtest/gtest.h>

#include "compute/cuda/module.h"
#include "compute/ops.h"
#include "compute/passes/passes.h"
#include "tests/compute/op_cases.h"
#include "tests/cuda/devices.h"
#include "tests/models/tower_cases.h"

namespace clickmill {
namespace {

// TF32 keeps 10 bits and bf16 7, which may switch a ReLU, and so change a few elements by any
// amount. The error is therefore measured over the whole tensor.
void expect_near_overall(const Array& ours, const Array& expected, const std::string& what,
                         double tolerance, double floor) {
  ASSERT_EQ(ours.size(), expected.size()) << what;
  EXPECT_LE((ours - expected).matrix().norm(),
            tolerance * expected.matrix().norm() + floor * std::sqrt(ours.size()))
      << what;
}

void expect_cuda_matches(Target target, const GraphCase& test, double narrow_tolerance = 0.03) {
  const reference::Results exact = reference::evaluate(test.graph, test.arguments);
  // What batch norm cancels is 0 but for rounding.
  const double floor = 1e-6 * exact.outputs[0].abs().maxCoeff() + 1e-7;
  const auto as_fp32 = [&](const Array& ours, const Array& expected, const std::string& what) {
    expect_close(ours, expected, 2e-4, what, floor);  // Sums of a few thousand terms.
  };
  const reference::Results wide = run_on(target, test, Precision::kFp32);
  compare_results(test, wide, exact, as_fp32);
  compare_results(test, wide, run_on_cpu(test, {1, Precision::kFp32}), as_fp32);

  const reference::Results usual = run_on(target, test, Precision::kAuto);
  Graph narrow = test.graph;
  if (target == Target::kStandIn || cuda::open_gpu(0)->has_bfloat()) lower_precision(narrow);
  compare_results(test, usual, reference::evaluate(narrow, test.arguments),
                  [&](const Array& ours, const Array& expected, const std::string& what) {
                    expect_near_overall(ours, expected, what, narrow_tolerance, 100 * floor);
                  });

  compare_results(test, run_on(target, test, Precision::kAuto, /*backwards=*/true), usual,
                  [](const Array& again, const Array& first, const std::string& what) {
                    expect_close(again, first, 0, what + ", run again", 0);
                  });
}

// Shapes that take a GPU's other paths: reductions in several parts, and expressions too large for
// one kernel.
std::vector<OpCase> cuda_op_cases() {
  std::vector<OpCase> cases = op_cases();
  // clang-format off
  cases.insert(cases.end(), {
      {"SumOfALongRow", {{2, 40'001}}, [](const Vars& x) { return sum(square(x[0]), 1); }},
      {"SumOfLongColumns", {{9001, 3}}, [](const Vars& x) { return sum(square(x[0]), 0); }},
      {"SumOfManyShortColumns", {{3, 270'000}}, [](const Vars& x) { return sum(x[0], 0); }},
      {"MaxOfLongNegativeColumns", {{2, 5001, 5}}, [](const Vars& x) { return max(-1 * square(x[0]), 1); }},
      {"LongChain", {{5, 31}, {31}}, [](const Vars& x) {
        Var h = x[0];
        for (int i = 0; i < 12; ++i) h = x[1] - sigmoid(h) * h;
        return h;
      }},
      {"BalancedTree", {{5, 31}, {31}, {5, 1}}, [](const Vars& x) {
        return ((x[0] - x[1]) * (x[2] - x[0])) - ((x[1] - x[2]) * (x[0] + x[2]));
      }},
      {"BilinearOfLongVectors", {{70, 4, 23}, {23, 138}, {70, 4}}, [](const Vars& x) { return pair_bilinear(x[0], x[1], x[2]); }},
  });
  // clang-format on
  return cases;
}

const auto kTargets = testing::Values(Target::kStandIn, Target::kGpu);

template <class Case>
class OnTarget : public testing::TestWithParam<std::tuple<Target, Case>> {
 protected:
  void SetUp() override {
    if (const auto why = why_absent(target())) GTEST_SKIP() << *why;
  }
  Target target() const { return std::get<0>(this->GetParam()); }
  const Case& each() const { return std::get<1>(this->GetParam()); }
};

using CudaOp = OnTarget<OpCase>;

TEST_P(CudaOp, MatchesTheReferenceAndTheCpu) {
  expect_cuda_matches(target(), make_op_case(each()));
}

INSTANTIATE_TEST_SUITE_P(Each, CudaOp,
                         testing::Combine(kTargets, testing::ValuesIn(cuda_op_cases())),
                         [](const auto& each) {
                           return name_of(std::get<0>(each.param)) + "_" +
                                  std::get<1>(each.param).name;
                         });

using CudaGather = OnTarget<bool>;

TEST_P(CudaGather, MatchesTheReferenceAndTheCpu) {
  for (const int64_t dim : {1, 31}) expect_cuda_matches(target(), make_gather_case(dim, each()));
}

TEST_P(CudaGather, AttendsAsTheReferenceAndTheCpuDo) {
  expect_cuda_matches(target(), each() ? make_attention_case(31, 5) : make_attention_case(3, 31));
}

TEST_P(CudaGather, SumsKeepTheirPrecisionAtAnyScale) {
  for (const double scale : {0.0, 0x1p-100, 0x1p120}) {
    GraphCase test = make_gather_case(31, each());
    test.arguments.inputs.back() *= scale;
    expect_close(run_on(target(), test, Precision::kFp32).outputs[1],
                 reference::evaluate(test.graph, test.arguments).outputs[1], 2e-7, "sums", 0);
  }
}

TEST_P(CudaGather, AGradientThatIsNotFiniteShows) {
  for (const double bad : {double{NAN}, HUGE_VAL}) {
    GraphCase test = make_gather_case(31, each());
    test.arguments.inputs.back()[7] = bad;
    EXPECT_FALSE(run_on(target(), test, Precision::kFp32).outputs[1].allFinite());
  }
}

INSTANTIATE_TEST_SUITE_P(Each, CudaGather, testing::Combine(kTargets, testing::Bool()),
                         [](const auto& each) {
                           return name_of(std::get<0>(each.param)) +
                                  (std::get<1>(each.param) ? "_Lists" : "_Plain");
                         });

using CudaTower = OnTarget<ModelVariant>;

TEST_P(CudaTower, MatchesTheReferenceAndTheCpu) {
  expect_cuda_matches(target(), make_small_tower_case(each(), 12, 40, "33", Mode::kScoring));
  // Truncating to TF32, and not rounding, switches a ReLU that moves SEFM's gradients by 0.14. A
  // wrong operand moves them by 1 or more.
  expect_cuda_matches(target(), make_small_tower_case(each(), 12, 40, "33"), 0.35);
}

INSTANTIATE_TEST_SUITE_P(Each, CudaTower,
                         testing::Combine(kTargets, testing::ValuesIn(model_variants())),
                         [](const auto& each) {
                           return name_of(std::get<0>(each.param)) + "_" +
                                  variant_name({std::get<1>(each.param), each.index});
                         });

}  // namespace
}  // namespace clickmill
