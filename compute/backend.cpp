#include "compute/backend.h"

#include <cmath>

#include "compute/cpu/cpu_backend.h"
#include "compute/cuda/cuda_backend.h"
#include "compute/cuda/module.h"

namespace clickmill {

std::vector<std::string> list_gpus() { return cuda::list_gpus(); }

std::unique_ptr<Backend> make_backend(const ComputeSettings& settings, const Parameters& parameters,
                                      int threads, int gpu) {
  if (settings.device == ComputeSettings::Device::kCuda)
    return cuda::make_backend(cuda::open_gpu(gpu), parameters, settings.precision);
  return cpu::make_backend(parameters, {.threads = threads, .precision = settings.precision});
}

fn::Update as_adam_step(fn::Update plain, int64_t step) {
  const double mean_bias = 1 - std::pow(fn::Update::kBeta1, step);
  const double root_bias = std::sqrt(1 - std::pow(fn::Update::kBeta2, step));
  plain.adam = true;
  plain.rate *= static_cast<float>(root_bias / mean_bias);
  plain.epsilon = static_cast<float>(fn::Update::kEpsilon * root_bias);
  return plain;
}

}  // namespace clickmill
