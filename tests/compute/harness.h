// Checks that any graph must pass: its gradients against finite differences, and the CPU back end
// against the reference.
#pragma once

#include <functional>

#include "base/random.h"
#include "compute/cpu/cpu_backend.h"
#include "compute/reference/reference.h"

namespace clickmill {

using reference::Array;

// Numbers of order 1 that a float holds exactly.
Array random_array(Random& random, int64_t size, double scale = 1);

struct GraphCase {
  Array& input(std::string_view name) {
    return arguments.inputs.at(slot_named(graph.inputs, name));
  }

  Parameters parameters;
  Graph graph;  // Output 0 is the loss.
  reference::Arguments arguments;
  // Output i + 1 is the gradient of input differentiated_inputs[i].
  std::vector<int> differentiated_inputs;

  void randomise_parameters(Random& random, double scale = 1);
};

void write_parameters(Backend& backend, const GraphCase& test);

// A case's inputs as a back end takes them, and room for its outputs, which start as NaN.
class CaseFeed {
 public:
  explicit CaseFeed(const GraphCase& test);
  CaseFeed(const CaseFeed&) = delete;
  CaseFeed& operator=(const CaseFeed&) = delete;

  Feed feed;
  std::vector<Array> outputs() const;
  void spoil_inputs();

 private:
  std::vector<std::vector<uint32_t>> inputs_;  // Floats or indices.
  std::vector<std::vector<float>> outputs_;
};

reference::Results run_on(Backend& backend, const GraphCase& test);
reference::Results run_on_cpu(const GraphCase& test, const cpu::Options& options);

// To within `tolerance` times the largest expected magnitude, plus `floor`.
void expect_close(const Array& actual, const Array& expected, double tolerance,
                  const std::string& what, double floor = 1e-7);

// Calls check(ours, expected, name) for each output and each gradient.
template <class Check>
void compare_results(const GraphCase& test, const reference::Results& ours,
                     const reference::Results& expected, const Check& check) {
  for (size_t i = 0; i < expected.outputs.size(); ++i) {
    check(ours.outputs[i], expected.outputs[i], "output " + std::to_string(i));
  }
  for (size_t i = 0; i < expected.gradients.size(); ++i) {
    check(ours.gradients[i], expected.gradients[i], test.parameters.all()[i].name);
  }
}

void expect_gradients_match_finite_differences(GraphCase test);
// Checks every instruction set that this CPU has, on one thread and several, in each precision.
void expect_cpu_matches_reference(const GraphCase& test);

}  // namespace clickmill
