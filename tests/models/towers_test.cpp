#include <fstream>

#include <nlohmann/json.hpp>

#include "compute/passes/passes.h"
#include "models/catalog.h"
#include "models/tower_graph.h"
#include "tests/models/tower_cases.h"
#include "tests/support/files.h"
#include "tests/support/models.h"

namespace clickmill {
namespace {

class EveryTower : public testing::TestWithParam<ModelVariant> {
 protected:
  static GraphCase make(int fields, int64_t rows, const std::string& width) {
    return make_small_tower_case(GetParam(), fields, rows, width);
  }
};

TEST_P(EveryTower, GradientMatchesFiniteDifferences) {
  expect_gradients_match_finite_differences(make(6, 8, "7"));
}

TEST_P(EveryTower, CpuMatchesReference) { expect_cpu_matches_reference(make(12, 40, "33")); }

TEST_P(EveryTower, PaddingChangesNothing) {
  GraphCase test = make(6, 8, "7");
  for (const std::string& name : test.graph.inputs) {
    if (name.ends_with(tensor::kRowWeights) || name == tensor::kMask) test.input(name)[7] = 0;
  }
  const reference::Results before = reference::evaluate(test.graph, test.arguments);
  test.input(tensor::kLabels)[7] = 1 - test.input(tensor::kLabels)[7];
  test.input(tensor::kIndex)[7] = 0;
  const reference::Results after = reference::evaluate(test.graph, test.arguments);
  compare_results(test, after, before,
                  [](const Array& ours, const Array& expected, const std::string& what) {
                    expect_close(ours, expected, 1e-9, what);
                  });
}

// All rows have the first row's keys in two thirds of the fields.
TEST_P(EveryTower, AContextChangesNoScore) {
  if (find_model(GetParam().model).input == Model::Input::kSequences)
    GTEST_SKIP() << "it takes no context";
  constexpr int64_t kFields = 21;
  constexpr int64_t kRows = 8;
  GraphCase test = make_small_tower_case(GetParam(), kFields, kRows, "33", Mode::kScoring);
  std::vector<bool> shared;
  for (int64_t field = 0; field < kFields; ++field) {
    shared.push_back(field % 3 != 1 && field < kFields - 4);
    const auto first = static_cast<int64_t>(test.input(tensor::kOffsets)[field * kRows]);
    const bool single =
        test.input(tensor::kOffsets)[field * kRows + 1] > static_cast<double>(first);
    shared.back() = shared.back() && single;
    if (shared.back())
      test.input(tensor::kIndex).segment(first, kRows) = test.input(tensor::kIndex)[first];
  }
  const reference::Results whole = reference::evaluate(test.graph, test.arguments);
  const int64_t flops = product_flops(test.graph);
  share_context(test.graph, {{slot_named(test.graph.inputs, tensor::kIndex), shared}});
  if (GetParam().model == "deepfm") {
    EXPECT_LT(product_flops(test.graph), flops);
  }
  const reference::Results split = reference::evaluate(test.graph, test.arguments);
  for (size_t i = 0; i < whole.outputs.size(); ++i)
    expect_close(split.outputs[i], whole.outputs[i], 1e-9, "logits");
  expect_cpu_matches_reference(test);
}

INSTANTIATE_TEST_SUITE_P(Each, EveryTower, testing::ValuesIn(model_variants()), variant_name);

TEST(SeveralLabels, EveryTowerAndLossHasTheRightGradient) {
  const std::array losses = {pb::Task::LOGLOSS, pb::Task::SQUARED, pb::Task::POISSON};
  size_t turn = 0;
  for (const ModelVariant& variant : default_models()) {
    SCOPED_TRACE(variant.model);
    const pb::Task::Loss loss =
        find_model(variant.model).funnel ? pb::Task::LOGLOSS : losses[turn++ % losses.size()];
    expect_gradients_match_finite_differences(make_small_tower_case(
        variant, 6, 8, "7", Mode::kTraining, [&](pb::ModelSignature& signature) {
          add_label(signature, loss);
          signature.set_kept_negatives(0.5);
        }));
  }
}

Array array_of(const nlohmann::json& numbers) {
  const std::vector<double> values = numbers;
  return Eigen::Map<const Array>(values.data(), std::ssize(values));
}

// tests/fixtures/make_peer_outputs.py writes the file.
TEST(Peer, LogitsAndGradientsMatchPyTorch) {
  const auto cases =
      nlohmann::json::parse(std::ifstream(CLICKMILL_SOURCE "/tests/fixtures/peer_outputs.json"));
  ASSERT_GE(cases.size(), 16);
  for (const nlohmann::json& peer : cases) {
    SCOPED_TRACE(peer["settings"].dump());
    SettingValues values;
    for (const auto& [key, value] : peer["settings"].items()) values[key] = {value};
    // DIN reads no linear weights.
    const auto is_unused = [](const std::string& name) {
      return name.starts_with("matches/") && name.ends_with("/linear");
    };
    const auto load = [&](Mode mode) {
      const int64_t rows = 8;
      GraphCase test =
          make_tower_case(read_settings<ModelSettings>(values), peer["fields"], rows, rows, mode);
      test.input(tensor::kEmbeddings) = array_of(peer["vectors"]);
      test.input(tensor::kLinearWeights) = array_of(peer["weights"]);
      const Array labels = array_of(peer["labels"]);
      for (int t = 0; t < labels.size() / rows; ++t)
        test.input(tensor::of_task(t, tensor::kLabels)) = labels.segment(t * rows, rows);
      if (peer.contains("matches")) test.input(tensor::kMatches) = array_of(peer["matches"]);
      if (peer.contains("numbers")) test.input(tensor::kNumbers) = array_of(peer["numbers"]);
      for (size_t i = 0; i < test.parameters.all().size(); ++i) {
        if (!is_unused(test.parameters.all()[i].name))
          test.arguments.parameters[i] =
              array_of(peer["parameters"].at(test.parameters.all()[i].name));
      }
      return test;
    };
    // Both sides are fp32, and the stored gradients are themselves 3e-4 from those of fp64.
    constexpr double kTolerance = 1e-3;
    const cpu::Options fp32{.precision = ComputeSettings::Precision::kFp32};
    std::vector<double> logits;
    for (const Array& of_label : run_on_cpu(load(Mode::kScoring), fp32).outputs)
      logits.insert(logits.end(), of_label.begin(), of_label.end());
    expect_close(array_of(logits), array_of(peer["logits"]), kTolerance, "logits");
    const GraphCase test = load(Mode::kTraining);
    const reference::Results ours = run_on_cpu(test, fp32);
    ASSERT_EQ(ours.gradients.size() -
                  std::ranges::count_if(test.parameters.all(), is_unused, &Parameter::name),
              peer["gradients"].size());
    for (size_t i = 0; i < ours.gradients.size(); ++i) {
      const std::string& name = test.parameters.all()[i].name;
      if (is_unused(name)) continue;
      const double origin = test.parameters.all()[i].statistic ? 1 : 0;  // A mean may be 0.
      const Array expected = array_of(peer["gradients"].at(name)) + origin;
      EXPECT_GT(expected.abs().maxCoeff(), 1e-4) << name << " is dead in the stored case";
      expect_close(ours.gradients[i] + origin, expected, kTolerance, name);
    }
    for (size_t i = 0; i < test.differentiated_inputs.size(); ++i) {
      const char* name = i == 0 ? "weight_gradients" : "vector_gradients";
      const Array expected = array_of(peer[name]);
      const Array& given = ours.outputs[i + 1];
      expect_close(given.size() > 0 ? given : Array::Zero(expected.size()), expected, kTolerance,
                   name);
    }
  }
}

TEST(Bilinear, SharedMatricesEqualPairsThatRepeatThem) {
  for (const BilinearKind kind : {BilinearKind::kEach, BilinearKind::kAll}) {
    GraphCase test;
    GraphBuilder graph(test.parameters);
    graph.output("y", bilinear(Scope(graph, false), graph.input("x", {1, 3, 1}), kind));
    test.graph = graph.finish();
    test.arguments.inputs = {Array{{2, 3, 5}}};
    const double second = kind == BilinearKind::kEach ? 11 : 7;
    test.arguments.parameters = {kind == BilinearKind::kEach ? Array{{7, 11}}
                                                             : Array::Constant(1, 7)};
    expect_close(run_on_cpu(test, {}).outputs[0], Array{{2 * 7 * 3, 2 * 7 * 5, 3 * second * 5}}, 0,
                 "pairs");
  }
}

}  // namespace
}  // namespace clickmill
