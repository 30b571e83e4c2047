#include "compute/backend.h"

#include <cmath>

#include "compute/cpu/cpu_backend.h"
#include "core/base/error.h"

namespace clickmill {

std::unique_ptr<Backend> make_backend(const ComputeSettings& settings, const Parameters& parameters,
                                      int threads) {
  if (settings.device == ComputeSettings::Device::kCuda) {
    throw bad_input("compute.device is cuda, but this version has no CUDA back end; use cpu");
  }
  return cpu::make_backend(parameters, {.threads = threads, .precision = settings.precision});
}

fn::Adam adam_step(int64_t step, double rate, int64_t rows) {
  const double mean_bias = 1 - std::pow(fn::Adam::kBeta1, step);
  const double root_bias = std::sqrt(1 - std::pow(fn::Adam::kBeta2, step));
  return {.rate = static_cast<float>(rate * root_bias / mean_bias),
          .epsilon = static_cast<float>(fn::Adam::kEpsilon * root_bias),
          .gradient_scale = 1 / static_cast<float>(rows)};
}

}  // namespace clickmill
