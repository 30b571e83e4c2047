#pragma once

#include "compute/cuda/schedule.h"

namespace clickmill::cuda {

// Fills the schedule with the launches of its graph. With `tf32`, products of fp32 operands may
// round them to 10 bits.
void lower(Schedule& schedule, bool tf32);

}  // namespace clickmill::cuda
