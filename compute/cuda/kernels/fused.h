// The one kernel for element-wise work and reductions.
#pragma once

#include "compute/cuda/kernels/expression.h"

namespace clickmill::cuda {

enum class Reduction : uint8_t { kNone, kSum, kMax, kLargestMagnitude };

// Evaluates each element of an expression once, for its stores, and may reduce them. The shape is
// then [outer, extent, inner], and the result's [parts, outer, inner]. The order of the terms
// depends on the sizes alone, so a result is repeatable.
struct Job {
  int outputs;  // outer * inner; or without a reduction, the elements.
  Reduction reduction = Reduction::kNone;
  float* out = nullptr;
  int extent = 1;
  int inner = 1;
  int team = 1;   // The threads of a block that share one output: a power of two.
  int parts = 1;  // The blocks that do.
  // Its expression, among the kernel's.
  uint8_t first_term = 0;
  uint8_t term_count = 0;
  uint8_t first_operand = 0;

  int blocks() const {
    return reduction == Reduction::kNone ? groups_of(kBlockElements, outputs) : tiles() * parts;
  }

  CLICKMILL_MATHS void run(const Evaluator& expression, const ThreadPosition& position) const {
    if (reduction != Reduction::kNone) return reduce(expression, position);
    const int first = position.block * kBlockElements + position.thread;
    if (position.phase > 0 || first >= outputs) return;
    expression.evaluate({first, kBlockThreads, groups_of(kBlockThreads, outputs - first)});
  }

 private:
  static constexpr int kBlockElements = Elements::kMost * kBlockThreads;

  CLICKMILL_MATHS int tiles() const { return groups_of(kBlockThreads / team, outputs); }

  CLICKMILL_MATHS void reduce(const Evaluator& expression, const ThreadPosition& position) const {
    constexpr int kFanIn = 16;
    // Neighbouring threads read neighbouring elements.
    const int teams = kBlockThreads / team;
    const int member = inner == 1 ? position.thread % team : position.thread / teams;
    const int spacing = inner == 1 ? 1 : teams;
    const int part = position.block / tiles();
    const int output = position.block % tiles() * teams +
                       (inner == 1 ? position.thread / team : position.thread % teams);
    if (output >= outputs) return;

    float* own = position.shared + position.thread;
    if (position.phase == 0) {
      *own = share_of(expression, output, part * team + member);
    } else if (position.phase == 1 && member < kFanIn) {
      for (int i = kFanIn; i < team; i += kFanIn) *own = combine(*own, own[i * spacing]);
    } else if (position.phase == 2 && member == 0) {
      float total = *own;
      for (int i = 1; i < least(team, kFanIn); ++i) total = combine(total, own[i * spacing]);
      out[part * outputs + output] = total;
    }
  }

  CLICKMILL_MATHS float combine(float total, float next) const {
    if (reduction == Reduction::kSum) return total + next;
    if (reduction == Reduction::kLargestMagnitude) next = fn::abs(next);
    return next > total || std::isnan(next) ? next : total;
  }

  CLICKMILL_MATHS float share_of(const Evaluator& expression, int output, int first) const {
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

// Jobs that do not depend on each other, each with blocks of its own. At the papers' batch sizes a
// job takes less time than a launch does, and fills a small part of a GPU.
struct FusedKernel {
  static constexpr int kPhases = 3;
  // As many as fit in a kernel's 4 KB of arguments.
  static constexpr int kMostJobs = 16;
  static constexpr int kMostTerms = 128;
  static constexpr int kMostOperands = 40;

  int job_count = 0;
  int term_count = 0;
  int operand_count = 0;
  int first_blocks[kMostJobs + 1] = {};
  Job jobs[kMostJobs];
  Term terms[kMostTerms] = {};
  Operand operands[kMostOperands];

  int blocks() const { return first_blocks[job_count]; }

  CLICKMILL_MATHS void run(ThreadPosition position) const {
    int index = 0;
    while (position.block >= first_blocks[index + 1]) ++index;
    const Job& job = jobs[index];
    position.block -= first_blocks[index];
    job.run({terms + job.first_term, job.term_count, operands + job.first_operand}, position);
  }
};

}  // namespace clickmill::cuda
