#include "tests/compute/harness.h"

#include <algorithm>
#include <bit>

#include <gtest/gtest.h>

#include "compute/passes/passes.h"

namespace clickmill {

Array random_array(Random& random, int64_t size, double scale) {
  Array values(size);
  for (double& value : values) value = static_cast<float>(scale * random.normal());
  return values;
}

void GraphCase::randomise_parameters(Random& random, double scale) {
  arguments.parameters.clear();
  for (const Parameter& parameter : parameters.all()) {
    const Array values = random_array(random, size_of(parameter.shape), scale);
    arguments.parameters.push_back(parameter.statistic ? values.abs() : values);
  }
}

void write_parameters(Backend& backend, const GraphCase& test) {
  for (size_t i = 0; i < test.parameters.all().size(); ++i) {
    const Array& values = test.arguments.parameters[i];
    backend.write(Arena::kWeights, test.parameters.all()[i].offset,
                  std::vector<float>(values.begin(), values.end()));
  }
}

CaseFeed::CaseFeed(const GraphCase& test)
    : feed{{}, {}, test.arguments.seed, test.arguments.step},
      inputs_(test.graph.inputs.size()),
      outputs_(test.graph.outputs.size()) {
  int64_t keys = 0;
  for (const Storage& storage : test.graph.storages) {
    if (storage.home != Home::kInput) continue;
    const Array& values = test.arguments.inputs[storage.slot];
    const bool indices = storage.type == DType::kInt;
    for (const double value : values) {
      inputs_[storage.slot].push_back(indices ? static_cast<uint32_t>(value)
                                              : std::bit_cast<uint32_t>(static_cast<float>(value)));
    }
    if (storage.size < 0 && !indices) keys = values.size() / -storage.size;
  }
  for (const Storage& storage : test.graph.storages) {
    if (storage.home != Home::kOutput) continue;
    outputs_[storage.slot].assign(storage.size < 0 ? -storage.size * keys : storage.size, NAN);
  }
  for (const auto& input : inputs_) feed.inputs.push_back(std::as_bytes(std::span(input)));
  for (auto& output : outputs_) feed.outputs.emplace_back(output);
}

std::vector<Array> CaseFeed::outputs() const {
  std::vector<Array> arrays;
  for (const std::vector<float>& output : outputs_) {
    std::ranges::copy(output, arrays.emplace_back(output.size()).begin());
  }
  return arrays;
}

void CaseFeed::spoil_inputs() {
  for (std::vector<uint32_t>& input : inputs_) std::ranges::fill(input, 0);
}

reference::Results run_on(Backend& backend, const GraphCase& test) {
  write_parameters(backend, test);
  const CaseFeed buffers(test);
  const auto program = backend.compile(test.graph);
  // Nothing may carry over from a run, such as what it left in the temporaries.
  program->run(buffers.feed);
  const std::vector<Array> first = buffers.outputs();
  program->run(buffers.feed);
  reference::Results results{buffers.outputs()};
  for (size_t i = 0; i < first.size(); ++i) {
    EXPECT_TRUE(
        (first[i] == results.outputs[i] || (first[i].isNaN() && results.outputs[i].isNaN())).all())
        << "output " << i << " differs between two runs";
  }
  for (const Parameter& parameter : test.parameters.all()) {
    std::vector<float> gradient(size_of(parameter.shape));
    backend.read(Arena::kGradients, parameter.offset, gradient);
    std::ranges::copy(gradient, results.gradients.emplace_back(gradient.size()).begin());
  }
  return results;
}

reference::Results run_on_cpu(const GraphCase& test, const cpu::Options& options) {
  return run_on(*cpu::make_backend(test.parameters, options), test);
}

void expect_close(const Array& actual, const Array& expected, double tolerance,
                  const std::string& what, double floor) {
  ASSERT_EQ(actual.size(), expected.size()) << what;
  ASSERT_TRUE(actual.allFinite()) << what;
  if (actual.size() == 0) return;
  EXPECT_LE((actual - expected).abs().maxCoeff(), tolerance * expected.abs().maxCoeff() + floor)
      << what;
}

// Finite differences must not see through stop_gradient() either, so its results become inputs.
void freeze_stopped_gradients(GraphCase& test) {
  const auto stops = [&](const Node& node) {
    const auto* map = std::get_if<op::Map>(&node.op);
    return map != nullptr && std::holds_alternative<fn::Identity>(map->function) &&
           node.inputs[0].shape == node.outputs[0].shape &&
           test.graph.storages[node.outputs[0].storage].home == Home::kTemporary;
  };
  Graph probe = test.graph;
  std::vector<int> stopped;
  for (const Node& node : probe.nodes) {
    if (stops(node)) stopped.push_back(node.outputs[0].storage);
  }
  for (const int id : stopped) {
    probe.storages[id].home = Home::kOutput;
    probe.storages[id].slot = static_cast<int>(probe.outputs.size());
    probe.outputs.emplace_back("stopped");
  }
  const std::vector<Array> values = reference::evaluate(probe, test.arguments).outputs;
  std::erase_if(test.graph.nodes, stops);
  for (const int id : stopped) {
    test.graph.storages[id].home = Home::kInput;
    test.graph.storages[id].slot = static_cast<int>(test.graph.inputs.size());
    test.graph.inputs.emplace_back("x");
    test.arguments.inputs.push_back(values[probe.storages[id].slot]);
  }
}

// In fp64, a step of 1e-6 leaves an error of about 1e-9 of the loss, and almost never crosses a
// kink.
void expect_gradients_match_finite_differences(GraphCase test) {
  constexpr double kStep = 1e-6;
  constexpr Eigen::Index kMostProbes = 24;
  freeze_stopped_gradients(test);
  const reference::Results exact = reference::evaluate(test.graph, test.arguments);
  const auto check = [&](Array& values, const Array& gradient, const std::string& what) {
    const double size = gradient.abs().maxCoeff();
    EXPECT_GT(size, 0) << what << " has no gradient";
    for (Eigen::Index probe = 0, probes = std::min(kMostProbes, values.size()); probe < probes;
         ++probe) {
      const Eigen::Index at = probe * values.size() / probes;
      const double kept = values[at];
      const auto loss_at = [&](double value) {
        values[at] = value;
        return reference::evaluate(test.graph, test.arguments).outputs[0][0];
      };
      const double slope = (loss_at(kept + kStep) - loss_at(kept - kStep)) / (2 * kStep);
      values[at] = kept;
      EXPECT_NEAR(gradient[at], slope, 1e-5 * size + 1e-8 * std::abs(exact.outputs[0][0]))
          << what << " at " << at;
    }
  };
  for (size_t i = 0; i < exact.gradients.size(); ++i) {
    const std::string& name = test.parameters.all()[i].name;
    // A tower that reads no linear weights has no use for this one.
    const bool unused =
        name.starts_with("matches/") && name.ends_with("/linear") && exact.outputs[1].size() == 0;
    if (test.parameters.all()[i].statistic || unused) continue;
    check(test.arguments.parameters[i], exact.gradients[i], test.parameters.all()[i].name);
  }
  for (size_t i = 0; i < test.differentiated_inputs.size(); ++i) {
    if (exact.outputs[i + 1].size() == 0) continue;  // The graph says that it is all zeros.
    check(test.arguments.inputs[test.differentiated_inputs[i]], exact.outputs[i + 1], "an input");
  }
}

void expect_cpu_matches_reference(const GraphCase& test) {
  using Precision = ComputeSettings::Precision;
  const auto is_relu = [](const Node& node) {
    return is_any<op::Map>(node) &&
           std::holds_alternative<fn::Relu>(std::get<op::Map>(node.op).function);
  };
  for (const Precision precision :
       {Precision::kFp32, Precision::kBf16, Precision::kInt16, Precision::kInt8}) {
    Graph graph = test.graph;
    tile_products(graph, precision >= Precision::kInt16);
    const size_t wide_nodes = graph.nodes.size();
    if (precision == Precision::kBf16) lower_precision(graph);
    const reference::Results expected =
        reference::evaluate(precision == Precision::kBf16 ? graph : test.graph, test.arguments);
    // fp32 sums of a few thousand terms. In bf16, a number near a tie may round the other way, by 1
    // part in 256, and may then switch a ReLU. The reference does not round to int16 at all.
    const bool int16 = precision >= Precision::kInt16 &&
                       (std::ranges::any_of(graph.nodes, is_large_product) ||
                        std::ranges::any_of(graph.nodes, is_any<op::Recurrence>));
    const double tolerance = int16 ? 5e-3 : graph.nodes.size() == wide_nodes ? 2e-4 : 3e-2;
    const bool switches = int16 && std::ranges::any_of(graph.nodes, is_relu);
    const bool bytes = int16 && precision == Precision::kInt8;
    const auto compare = [&](const Array& actual, const Array& wanted, const std::string& what,
                             double floor) {
      if (!(switches || bytes) || wanted.size() == 1)
        return expect_close(actual, wanted, bytes ? 5e-2 : tolerance, what, floor);
      // A few ReLUs that switch change their own gradients wholly, and leave the rest alone. Bytes
      // are good to about 1 part in 100.
      EXPECT_LE((actual - wanted).matrix().norm(),
                (switches ? 0.15 : 0.04) * wanted.matrix().norm() + 100 * floor)
          << what;
    };
    for (const cpu::Kernels* kernels : cpu::supported_kernels()) {
      for (const int threads : {1, 3}) {
        SCOPED_TRACE(testing::Message()
                     << kernels->name << ", threads " << threads << ", tolerance " << tolerance);
        const reference::Results actual = run_on_cpu(test, {threads, precision, kernels});
        for (size_t i = 0; i < expected.outputs.size(); ++i) {
          compare(actual.outputs[i], expected.outputs[i], "output " + std::to_string(i), 1e-7);
        }
        for (size_t i = 0; i < expected.gradients.size(); ++i) {
          // What batch norm cancels is 0 but for rounding.
          compare(actual.gradients[i], expected.gradients[i], test.parameters.all()[i].name,
                  1e-6 * expected.outputs[0].abs().maxCoeff());
        }
      }
    }
  }
}

}  // namespace clickmill
