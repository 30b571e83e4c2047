// What the CUDA back end does from step to step, and what it refuses.

#include <deque>

#include <gtest/gtest.h>

#include "compute/cuda/cuda_backend.h"
#include "compute/ops.h"
#include "tests/compute/op_cases.h"
#include "tests/cuda/devices.h"
#include "tests/cuda/stand_in/stand_in.h"
#include "tests/models/tower_cases.h"

namespace clickmill {
namespace {

using testing::HasSubstr;

// Trains on each case in turn, with as many steps under way as the back end allows. Returns every
// output, and then the weights.
std::vector<Array> train_on(Backend& backend, const std::vector<GraphCase>& batches, bool adam) {
  write_parameters(backend, batches[0]);
  const auto program = backend.compile(batches[0].graph);
  std::deque<CaseFeed> feeds;
  std::vector<Array> results;
  for (int64_t step = 0; step < std::ssize(batches) || !feeds.empty(); feeds.pop_front()) {
    while (step < std::ssize(batches) && std::ssize(feeds) < backend.steps_at_once()) {
      CaseFeed& buffers = feeds.emplace_back(batches[step++]);
      buffers.feed.step = step;
      const fn::Update plain{.rate = 0.01F / static_cast<float>(step),
                             .gradient_scale = 0.1,
                             .l2 = 0.5,
                             .statistics_rate = 0.3};
      backend.start(*program, buffers.feed, adam ? as_adam_step(plain, step) : plain);
      buffers.spoil_inputs();
    }
    backend.finish(*program);
    for (const Array& output : feeds.front().outputs()) results.push_back(output);
  }
  backend.update({.rate = 0.001, .statistics_rate = 0.5});
  std::vector<float> weights(batches[0].parameters.arena_size());
  backend.read(Arena::kWeights, 0, weights);
  std::ranges::copy(weights, results.emplace_back(weights.size()).begin());
  return results;
}

class CudaSteps : public testing::TestWithParam<Target> {
 protected:
  void SetUp() override {
    if (const auto why = why_absent(GetParam())) GTEST_SKIP() << *why;
  }

  static void expect_trains_as_the_cpu(const std::vector<GraphCase>& batches, bool adam) {
    const Parameters& parameters = batches[0].parameters;
    const std::vector<Array> expected =
        train_on(*cpu::make_backend(parameters, {1, Precision::kFp32}), batches, adam);
    for (const bool backwards : {false, true}) {
      const std::vector<Array> ours = train_on(
          *open_backend(GetParam(), parameters, Precision::kFp32, backwards), batches, adam);
      // A step that is lost or out of turn moves the weights by ten times as much as this.
      for (size_t i = 0; i < expected.size(); ++i) {
        expect_close(ours[i], expected[i], 1e-4, "result " + std::to_string(i));
      }
    }
  }
};

TEST_P(CudaSteps, OverlappingStepsTrainAsTheCpuDoes) {
  for (const char* model : {"fide", "ladder"}) {
    SCOPED_TRACE(model);
    Random random(3);
    std::vector batches(5, make_small_tower_case({model}, 6, 24, "9"));
    for (GraphCase& batch : batches) {
      batch.input(tensor::kLabels) = (random_array(random, 24) > 0).cast<double>();
    }
    for (const bool adam : {false, true}) expect_trains_as_the_cpu(batches, adam);
  }
}

TEST_P(CudaSteps, ListsMayOutgrowTheBuffersWhileAStepIsUnderWay) {
  std::vector<GraphCase> batches;
  Random random(3);
  for (const int keys : {5, 6, 300, 5, 2000}) {
    std::vector<Array>& inputs = batches.emplace_back(make_gather_case(4, true)).arguments.inputs;
    // The last cell lists all of its field's keys.
    inputs[0] = random_array(random, 4 * keys);
    inputs[1].tail(2) = keys;
    inputs[2].conservativeResize(keys + 9);
    inputs[2].tail(keys - 3) = Array::LinSpaced(keys - 3, 3, keys - 1);
    inputs[3][9] = keys + 9;
  }
  expect_trains_as_the_cpu(batches, false);
}

// What a merge's buffer holds, and then the weights, when steps are under way throughout.
std::vector<float> merge_between_steps(Backend& backend, const GraphCase& test) {
  write_parameters(backend, test);
  const auto program = backend.compile(test.graph);
  const auto buffer = backend.make_merge_buffer();
  const CaseFeed buffers(test);
  const auto during_a_step = [&](const auto& act) {
    backend.start(*program, buffers.feed, fn::Update{.rate = 0.01F, .statistics_rate = 0.3F});
    act();
    backend.finish(*program);
  };
  buffer->take_change();
  during_a_step([&] { buffer->take_change(); });
  std::vector<float> results;
  during_a_step([&] {
    const std::span<float> values = buffer->values();
    results.assign(values.begin(), values.end());
    std::ranges::fill(values, 0.25F);
    buffer->give_merged();
    buffer->adopt_merged();
  });
  buffer->take_change();
  results.insert(results.end(), buffer->values().begin(), buffer->values().end());
  const int64_t size = test.parameters.arena_size();
  results.resize(3 * size);
  backend.read(Arena::kWeights, 0, std::span(results).last(size));
  return results;
}

TEST_P(CudaSteps, AMergeFallsBetweenStepsAsOnTheCpu) {
  const GraphCase test = make_small_tower_case({"ladder"}, 6, 24, "9");
  const std::vector<float> expected =
      merge_between_steps(*cpu::make_backend(test.parameters, {1, Precision::kFp32}), test);
  for (const bool backwards : {false, true}) {
    const auto backend = open_backend(GetParam(), test.parameters, Precision::kFp32, backwards);
    EXPECT_THAT(merge_between_steps(*backend, test),
                testing::Pointwise(testing::FloatNear(1e-4), expected));
  }
}

INSTANTIATE_TEST_SUITE_P(Each, CudaSteps, testing::Values(Target::kStandIn, Target::kGpu),
                         [](const auto& each) { return name_of(each.param); });

// The calls of one step, after the program is compiled.
cuda::DeviceCalls calls_in_a_step(const GraphCase& test) {
  cuda::DeviceCalls calls;
  const auto backend =
      cuda::make_backend(cuda::make_stand_in({.calls = &calls}), test.parameters, Precision::kAuto);
  const auto program = backend->compile(test.graph);
  const CaseFeed buffers(test);
  calls = {};
  backend->start(*program, buffers.feed, std::nullopt);
  EXPECT_EQ(calls.waits, 0);
  backend->finish(*program);
  return std::exchange(calls, {});  // Before the program ends, which waits again.
}

TEST(CudaProgram, AStepIsOneRecordingWithNoAllocationAndOneWait) {
  const cuda::DeviceCalls calls = calls_in_a_step(make_small_tower_case({"fide"}, 12, 40, "33"));
  EXPECT_EQ(calls.plays, 1);
  EXPECT_EQ(calls.waits, 1);
  EXPECT_EQ(calls.allocations + calls.recordings, 0);
}

TEST(CudaProgram, AMergeIsOneCopyEachWayAndNoWait) {
  const GraphCase test = make_small_tower_case({"fide"}, 12, 40, "33");
  cuda::DeviceCalls calls;
  const auto backend =
      cuda::make_backend(cuda::make_stand_in({.calls = &calls}), test.parameters, Precision::kAuto);
  const auto buffer = backend->make_merge_buffer();
  calls = {};
  buffer->take_change();
  EXPECT_FALSE(buffer->is_ready());
  EXPECT_TRUE(buffer->is_ready());
  buffer->give_merged();
  buffer->adopt_merged();
  EXPECT_EQ(calls.copies, 2);
  EXPECT_EQ(calls.waits, 0);
}

TEST(CudaProgram, EveryBfloatOperandHasAlignedRows) {
  const cuda::DeviceCalls calls = calls_in_a_step(make_small_tower_case({"sefm"}, 13, 41, "33"));
  EXPECT_THAT(calls.bfloat_leadings, testing::Contains(40));  // The width of 33.
  for (const int leading : calls.bfloat_leadings) EXPECT_EQ(leading % 8, 0) << leading;
}

TEST(CudaProgram, ElementwiseWorkJoinsTheSumThatReadsIt) {
  GraphCase test;
  GraphBuilder graph(test.parameters);
  const Var x = graph.input("x", {8, 5});
  const Var hidden = dropout(relu(x + graph.input("x", {5})), 0.5);
  graph.output("y", sum(hidden * 3, 1));
  graph.output("y", hidden);
  test.graph = graph.finish();
  test.arguments.inputs = {Array::Ones(40), Array::Ones(5)};
  EXPECT_EQ(calls_in_a_step(test).launches, 1);
}

TEST(CudaProgram, IndependentJobsShareLaunches) {
  GraphCase test;
  GraphBuilder graph(test.parameters);
  const Var x = graph.input("x", {8, 5});
  for (int i = 0; i < cuda::FusedKernel::kMostJobs + 1; ++i) graph.output("y", sum(x * i, i % 2));
  test.graph = graph.finish();
  test.arguments.inputs = {Array::Ones(40)};
  EXPECT_EQ(calls_in_a_step(test).launches, 2);
}

TEST(CudaProgram, RefusesWhatTheCardCannotDo) {
  const GraphCase test = make_small_tower_case({"fide"}, 12, 4000, "33");
  const auto refusal = [&](const cuda::StandInOptions& card, Precision precision) {
    return refusal_of([&] {
      cuda::make_backend(cuda::make_stand_in(card), test.parameters, precision)
          ->compile(test.graph);
    });
  };
  for (const int64_t bytes : {1 << 10, 1 << 20}) {  // For the arenas, and for the temporaries.
    EXPECT_THAT(refusal({.bytes = bytes}, Precision::kAuto),
                HasSubstr("too large for the stand-in GPU"));
  }
  EXPECT_THAT(refusal({.has_bfloat = false}, Precision::kBf16), HasSubstr("compute.precision"));

  const GraphCase huge = make_op_case({"", {{2}}, [](const Vars& x) { return x[0]; }});
  Graph graph = huge.graph;
  graph.storages.push_back({.size = int64_t{1} << 31});
  EXPECT_THAT(refusal_of([&] {
                open_backend(Target::kStandIn, huge.parameters, Precision::kAuto)->compile(graph);
              }),
              HasSubstr("one tensor has 2147483648 numbers"));
}

TEST(CudaDivisor, AgreesWithDivisionUpToTheLargestIndex) {
  constexpr int kLargest = INT32_MAX;
  for (const int value : {1, 2, 3, 7, 20, 641, 14'820, 1 << 20, (1 << 30) + 1, kLargest}) {
    const cuda::Divisor divisor(value);
    const int last_multiple = kLargest / value * value;
    for (const int n : {0, 1, value - 1, value, last_multiple - 1, last_multiple, kLargest}) {
      EXPECT_EQ(divisor.quotient(n), n / value) << n << " / " << value;
      EXPECT_EQ(divisor.remainder(n), n % value) << n << " % " << value;
    }
  }
}

}  // namespace
}  // namespace clickmill
