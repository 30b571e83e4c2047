#include "tests/cuda/devices.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include <gtest/gtest.h>

#include "compute/cuda/cuda_backend.h"
#include "compute/cuda/module.h"
#include "core/base/error.h"
#include "tests/cuda/stand_in/stand_in.h"

namespace clickmill {

std::string name_of(Target target) { return target == Target::kGpu ? "Gpu" : "StandIn"; }

std::optional<std::string> why_absent(Target target) {
  try {
    if (target == Target::kGpu) count_gpus();
    return std::nullopt;
  } catch (const Error& error) {
    if (std::getenv("CLICKMILL_NEEDS_GPU") != nullptr) ADD_FAILURE() << error.what();
    return error.what();
  }
}

std::unique_ptr<Backend> open_backend(Target target, const Parameters& parameters,
                                      Precision precision, bool backwards) {
  return cuda::make_backend(
      target == Target::kGpu ? cuda::open_gpu(0) : cuda::make_stand_in({.backwards = backwards}),
      parameters, precision);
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
      inputs_(test.graph.inputs),
      outputs_(test.graph.outputs) {
  for (const Storage& storage : test.graph.storages) {
    if (storage.home != Home::kInput) continue;
    const Array& values = test.arguments.inputs[storage.slot];
    const bool indices = storage.type == DType::kInt;
    for (const double value : values) {
      inputs_[storage.slot].push_back(indices ? static_cast<uint32_t>(value)
                                              : std::bit_cast<uint32_t>(static_cast<float>(value)));
    }
    if (storage.size < 0) (indices ? feed.items : feed.keys) = values.size() / -storage.size;
  }
  for (const Storage& storage : test.graph.storages) {
    if (storage.home != Home::kOutput) continue;
    outputs_[storage.slot].assign(storage.size < 0 ? -storage.size * feed.keys : storage.size, NAN);
  }
  for (const auto& input : inputs_) feed.inputs.push_back(input.data());
  for (auto& output : outputs_) feed.outputs.push_back(output.data());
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
  // The second has the other stream's recording, and whatever the first left in the temporaries.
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

reference::Results run_on(Target target, const GraphCase& test, Precision precision,
                          bool backwards) {
  return run_on(*open_backend(target, test.parameters, precision, backwards), test);
}

}  // namespace clickmill
