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

// oneDNN cuts a product up for the threads that were asked for. If the environment let OpenMP give
// it fewer, the other parts would be left undone.
Team::Team(int threads) : threads_(std::min(threads, omp_get_thread_limit())) {
  omp_set_dynamic(0);
  omp_set_max_active_levels(1);
  omp_set_num_threads(threads_);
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
