// The optimizer step for a tower's dense weights, written once for any number type; see
// functions.h.
#pragma once

#include "compute/functions.h"

namespace clickmill::fn {

struct Update {
  static constexpr double kBeta1 = 0.9;
  static constexpr double kBeta2 = 0.999;
  static constexpr double kEpsilon = 1e-8;

  bool adam = false;  // Or plain SGD.
  float rate = 0;     // Adam's bias corrections are folded into this and into `epsilon`.
  float epsilon = 0;
  float gradient_scale = 1;
  float l2 = 0;
  float statistics_rate = 0;  // How far a running statistic moves towards the batch's.

  template <class T>
  CLICKMILL_MATHS T slope(T weight, T gradient) const {
    return gradient * T(gradient_scale) + T(l2) * weight;
  }

  template <class T>
  CLICKMILL_MATHS T sgd_step(T weight, T gradient) const {
    return weight - T(rate) * slope(weight, gradient);
  }

  template <class T>
  CLICKMILL_MATHS T adam_step(T weight, T gradient, T& mean, T& square) const {
    const T g = slope(weight, gradient);
    mean = T(kBeta1) * mean + T(1 - kBeta1) * g;
    square = T(kBeta2) * square + T(1 - kBeta2) * g * g;
    return weight - T(rate) * mean / (sqrt(square) + T(epsilon));
  }

  template <class T>
  CLICKMILL_MATHS T statistic_step(T running, T of_batch) const {
    return running + T(statistics_rate) * (of_batch - running);
  }
};

// The two halves of a merge with other workers' towers. `base` is the weight minus the local change
// that has not been sent yet. `shared` is the change that goes to the servers (TakeChange), or the
// merged weight that comes back (AdoptMerged).
struct TakeChange {
  CLICKMILL_MATHS static void apply(float& weight, float& base, float& shared) {
    shared = weight - base;
    base = weight;
  }
};

struct AdoptMerged {
  CLICKMILL_MATHS static void apply(float& weight, float& base, float& shared) {
    weight = shared + (weight - base);
    base = shared;
  }
};

}  // namespace clickmill::fn
