#pragma once

#include "compute/cuda/kernels/expression.h"

namespace clickmill::cuda {

enum class Reduction : uint8_t { kSum, kMax, kLargestMagnitude };

// Reduces the middle axis of an expression of shape [outer, extent, inner], to [parts, outer,
// inner]. The order of the terms depends on the sizes alone, so a result is repeatable. It visits
// each element once, so the expression may store.
struct ReduceKernel {
  static constexpr int kPhases = 3;

  Reduction reduction;
  float* out;
  int outputs;  // outer * inner
  int extent;
  int inner;
  int team;   // The threads of a block that share one output: a power of two.
  int parts;  // The blocks that do.
  Expression expression;

  CLICKMILL_MATHS int tiles() const { return groups_of(kBlockThreads / team, outputs); }
  int blocks() const { return tiles() * parts; }

  CLICKMILL_MATHS void run(const Place& place) const {
    constexpr int kFanIn = 16;
    // Neighbouring threads read neighbouring elements.
    const int teams = kBlockThreads / team;
    const int member = inner == 1 ? place.thread % team : place.thread / teams;
    const int spacing = inner == 1 ? 1 : teams;
    const int part = place.block / tiles();
    const int output =
        place.block % tiles() * teams + (inner == 1 ? place.thread / team : place.thread % teams);
    if (output >= outputs) return;

    float* own = place.shared + place.thread;
    if (place.phase == 0) {
      *own = share_of(output, part * team + member);
    } else if (place.phase == 1 && member < kFanIn) {
      for (int i = kFanIn; i < team; i += kFanIn) *own = combine(*own, own[i * spacing]);
    } else if (place.phase == 2 && member == 0) {
      float total = *own;
      for (int i = 1; i < least(team, kFanIn); ++i) total = combine(total, own[i * spacing]);
      out[part * outputs + output] = total;
    }
  }

 private:
  CLICKMILL_MATHS float combine(float total, float next) const {
    if (reduction == Reduction::kSum) return total + next;
    if (reduction == Reduction::kLargestMagnitude) next = fn::abs(next);
    return next > total || std::isnan(next) ? next : total;
  }

  CLICKMILL_MATHS float share_of(int output, int first) const {
    const int sharers = parts * team;
    const int start = output / inner * extent * inner + output % inner;
    const int count = groups_of(sharers, extent - first);
    float total = reduction == Reduction::kMax ? -HUGE_VALF : 0;
    for (int done = 0; done < count; done += Elements::kMost) {
      const Elements elements{start + (first + done * sharers) * inner, sharers * inner,
                              count - done};
      const Values values = expression.evaluate(elements);
      CLICKMILL_UNROLL(Elements::kMost)
      for (int i = 0; i < Elements::kMost; ++i) {
        if (i < elements.count) total = combine(total, values.at[i]);
      }
    }
    return total;
  }
};

}  // namespace clickmill::cuda
