#pragma once

#include <memory>

#include "compute/backend.h"
#include "compute/cuda/device.h"

namespace clickmill::cuda {

// Throws if the device lacks the precision, or the room for the arenas.
std::unique_ptr<Backend> make_backend(std::unique_ptr<Device> device, const Parameters& parameters,
                                      ComputeSettings::Precision precision);

}  // namespace clickmill::cuda
