#include <hwy/targets.h>

#include "compute/cpu/kernels.h"

namespace clickmill::cpu {

extern const Kernels kBaselineKernels, kAvx2Kernels, kAvx512Kernels;

std::vector<const Kernels*> supported_kernels() {
  std::vector<const Kernels*> tables;
#if HWY_ARCH_X86
  if ((hwy::SupportedTargets() & HWY_AVX3) != 0 && __builtin_cpu_supports("avx512vnni"))
    tables.push_back(&kAvx512Kernels);
  // Highway 1.0.3 offers AVX2 even where the system has XSAVE off, and so cannot run it.
  if ((hwy::SupportedTargets() & HWY_AVX2) != 0 && __builtin_cpu_supports("avx2"))
    tables.push_back(&kAvx2Kernels);
#endif
  tables.push_back(&kBaselineKernels);
  return tables;
}

bool integer_pays([[maybe_unused]] const Kernels& kernels) {
#if HWY_ARCH_X86
  // The first AVX-512 chips have no VNNI, and multiply floats as fast.
  return &kernels == &kAvx512Kernels || (hwy::SupportedTargets() & HWY_AVX3) == 0;
#else
  return false;
#endif
}

}  // namespace clickmill::cpu
