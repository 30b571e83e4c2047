#include <hwy/targets.h>

#include "compute/cpu/kernels.h"

namespace clickmill::cpu {

extern const Kernels kBaselineKernels, kAvx2Kernels, kAvx512Kernels;

std::vector<const Kernels*> supported_kernels() {
  std::vector<const Kernels*> tables;
#if HWY_ARCH_X86
  if ((hwy::SupportedTargets() & HWY_AVX3) != 0) tables.push_back(&kAvx512Kernels);
  if ((hwy::SupportedTargets() & HWY_AVX2) != 0) tables.push_back(&kAvx2Kernels);
#endif
  tables.push_back(&kBaselineKernels);
  return tables;
}

}  // namespace clickmill::cpu
