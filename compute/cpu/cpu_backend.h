#pragma once

#include <memory>

#include "compute/backend.h"
#include "compute/cpu/kernels.h"

namespace clickmill::cpu {

struct Options {
  int threads = 1;
  ComputeSettings::Precision precision = ComputeSettings::Precision::kAuto;
  const Kernels* kernels = supported_kernels().front();
};

std::unique_ptr<Backend> make_backend(const Parameters& parameters, const Options& options);

}  // namespace clickmill::cpu
