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

reference::Results run_on(Target target, const GraphCase& test, Precision precision,
                          bool backwards = false);

}  // namespace clickmill
