#pragma once

#include <algorithm>

namespace clickmill {

// Lets workers join a first epoch one by one, while the rows that they share are still far from
// their values. Where an epoch has too few steps to share among them all, some never join.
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
