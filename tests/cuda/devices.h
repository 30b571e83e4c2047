// Runs graphs on the CUDA back end: on the stand-in, and on a GPU where there is one.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tests/compute/harness.h"

namespace clickmill {

using Precision = ComputeSettings::Precision;

enum class Target { kStandIn, kGpu };

std::string name_of(Target target);
// Why the target cannot be used here. That fails the test if CLICKMILL_NEEDS_GPU is set.
std::optional<std::string> why_absent(Target target);
// `backwards` is the stand-in's order.
std::unique_ptr<Backend> open_backend(Target target, const Parameters& parameters,
                                      Precision precision, bool backwards = false);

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
reference::Results run_on(Target target, const GraphCase& test, Precision precision,
                          bool backwards = false);

}  // namespace clickmill
