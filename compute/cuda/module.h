// Loads the CUDA module, which lies beside the program, when it is first needed. These throw an
// Error that says why if there is no module, no driver or no GPU.
#pragma once

#include <memory>

#include "compute/cuda/device.h"

namespace clickmill::cuda {

std::vector<std::string> list_gpus();
// By its position in that list. Numbers beyond the last GPU wrap round.
std::unique_ptr<Device> open_gpu(int number);

}  // namespace clickmill::cuda
