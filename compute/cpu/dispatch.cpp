// Highway has its own test of the CPU, but loading its library times a clock for 15 ms.

#include "compute/cpu/kernels.h"

namespace clickmill::cpu {

extern const Kernels kBaselineKernels, kAvx2Kernels, kAvx512Kernels;

#ifdef __x86_64__

namespace {

bool has_avx2() {
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
         __builtin_cpu_supports("bmi2");
}

bool has_avx512() {
  return has_avx2() && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
         __builtin_cpu_supports("avx512bw");
}

}  // namespace

std::vector<const Kernels*> supported_kernels() {
  std::vector<const Kernels*> tables;
  if (has_avx512() && __builtin_cpu_supports("avx512vnni")) tables.push_back(&kAvx512Kernels);
  if (has_avx2()) tables.push_back(&kAvx2Kernels);
  tables.push_back(&kBaselineKernels);
  return tables;
}

// The first AVX-512 chips have no VNNI, and multiply floats as fast.
bool integer_pays(const Kernels& kernels) { return &kernels == &kAvx512Kernels || !has_avx512(); }

#else

std::vector<const Kernels*> supported_kernels() { return {&kBaselineKernels}; }
bool integer_pays(const Kernels& /*kernels*/) { return false; }

#endif

}  // namespace clickmill::cpu
