#pragma once

#include <memory>

#include "compute/backend.h"
#include "compute/cpu/kernels.h"
#include "compute/cpu/step.h"

namespace clickmill::cpu {

// Options of the CPU back end. `kernels` and `matrix_unit` default to the best that this CPU has.
struct Options {
  int threads = 1;
  ComputeSettings::Precision precision = ComputeSettings::Precision::kAuto;
  const Kernels* kernels = supported_kernels().front();
  bool matrix_unit = has_matrix_unit();
};

std::unique_ptr<Backend> make_backend(const Parameters& parameters, const Options& options);

}  // namespace clickmill::cpu
