// A GPU's stand-in, which runs the real kernels' bodies in host loops.
//
// It is as awkward as a GPU may be. New memory holds NaNs, nothing runs until somebody waits for
// it, and a product's arguments are checked as cuBLAS checks them. A result that depends on a race
// differs between the two orders.
#pragma once

#include <cstdint>
#include <memory>
#include <set>

#include "compute/cuda/device.h"

namespace clickmill::cuda {

struct DeviceCalls {
  int64_t allocations = 0;
  int64_t recordings = 0;
  int64_t plays = 0;
  int64_t launches = 0;  // In the recordings that were played.
  int64_t waits = 0;
  int64_t copies = 0;
  std::set<int> bfloat_leadings;  // Of the operands of the products that were played.
};

struct StandInOptions {
  // Blocks and threads run last first, and a wait runs the other streams before its own.
  bool backwards = false;
  bool has_bfloat = true;
  int64_t bytes = int64_t{1} << 30;
  DeviceCalls* calls = nullptr;
};

std::unique_ptr<Device> make_stand_in(const StandInOptions& options);

}  // namespace clickmill::cuda
