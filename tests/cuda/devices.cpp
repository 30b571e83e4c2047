#include "tests/cuda/devices.h"

#include <cstdlib>

#include <gtest/gtest.h>

#include "base/error.h"
#include "compute/cuda/cuda_backend.h"
#include "compute/cuda/module.h"
#include "tests/cuda/stand_in/stand_in.h"

namespace clickmill {

std::string name_of(Target target) { return target == Target::kGpu ? "Gpu" : "StandIn"; }

std::optional<std::string> why_absent(Target target) {
  try {
    if (target == Target::kGpu) list_gpus();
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

reference::Results run_on(Target target, const GraphCase& test, Precision precision,
                          bool backwards) {
  return run_on(*open_backend(target, test.parameters, precision, backwards), test);
}

}  // namespace clickmill
