#include "compute/cpu/team.h"

#include <algorithm>

#include "compute/shape.h"

namespace clickmill::cpu {
namespace {

void flush_denormals() {
#if defined(__x86_64__)
  constexpr unsigned kFlushResultsAndInputs = 0x8040;
  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | kFlushResultsAndInputs);
#endif
}

}  // namespace

Team::Team(int threads) : threads_(threads) {
  omp_set_num_threads(threads);
#pragma omp parallel
  flush_denormals();
}

int64_t Team::parts_for(int64_t bytes) const {
  // Less than this is done sooner than a sleeping thread wakes.
  constexpr int64_t kLeastBytes = 512 << 10;
  constexpr int64_t kPartsPerThread = 4;
  if (threads_ == 1 || bytes < 2 * kLeastBytes) return 1;
  return std::min(kPartsPerThread * threads_, round_up(bytes / kLeastBytes, 2));
}

}  // namespace clickmill::cpu
