#include "compute/backend.h"

#include <cmath>

#include "compute/cpu/cpu_backend.h"
#include "compute/cuda/cuda_backend.h"
#include "compute/cuda/module.h"
#include "core/base/error.h"

namespace clickmill {
namespace {

// In a mixed job. A user who expected a GPU here is told why there is none.
bool has_own_gpu(int seat) {
  try {
    return seat < count_gpus();
  } catch (const Error& error) {
    fmt::print(stderr, "A worker runs on the CPU, as compute.mixed allows: {}\n", error.what());
    return false;
  }
}

}  // namespace

int count_gpus() { return cuda::count_gpus(); }

std::unique_ptr<Backend> make_backend(const ComputeSettings& settings, const Parameters& parameters,
                                      int threads, int seat) {
  if (settings.device == ComputeSettings::Device::kCuda && (!settings.mixed || has_own_gpu(seat))) {
    return cuda::make_backend(cuda::open_gpu(seat), parameters, settings.precision);
  }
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
