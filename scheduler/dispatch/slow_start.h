#pragma once

#include <algorithm>

namespace clickmill {

// Lets workers start one by one in the first epoch, while the table rows that they share are still
// far from converged. If an epoch has too few steps to share among all workers, some never start.
struct SlowStart {
  double steps_per_epoch;
  bool first_epoch;

  int useful_of(int workers) const {
    constexpr double kLeastStepsEach = 64;
    return static_cast<int>(
        std::clamp<double>(steps_per_epoch / kLeastStepsEach, 1, std::max(1, workers)));
  }

  int active_of(int workers, double progress) const {
    constexpr double kLongestRampSteps = 4000;
    const double ramp = std::min(0.1, kLongestRampSteps / steps_per_epoch);
    const int useful = useful_of(workers);
    return first_epoch && progress < ramp ? 1 + static_cast<int>(progress / ramp * useful) : useful;
  }
};

}  // namespace clickmill
