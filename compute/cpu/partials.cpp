#include <algorithm>

#include "compute/cpu/step.h"

namespace clickmill::cpu {

void sum_partials(const Machine& machine, const Lines& partials, float* sums) {
  const int64_t pieces =
      machine.pool.parts_for(partials.count * partials.length * bytes_of_one(DType::kFloat));
  machine.pool.run(pieces, [&](int64_t piece, int /*thread*/) {
    const int64_t first = part_start(partials.length, piece, pieces);
    const int64_t count = part_start(partials.length, piece + 1, pieces) - first;
    std::copy_n(partials.numbers + first, count, sums + first);
    for (int64_t line = 1; line < partials.count; ++line) {
      const float* partial = partials.numbers + line * partials.stride + first;
      machine.kernels->sum_across_rows(count, {{partial}, {sums + first}, 0, 1, nullptr});
    }
  });
}

}  // namespace clickmill::cpu
