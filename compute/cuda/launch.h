// The things that a device can be asked to compute.
#pragma once

#include <cstdint>
#include <variant>

#include "compute/cuda/kernels/bilinear.h"
#include "compute/cuda/kernels/fused.h"
#include "compute/cuda/kernels/layout.h"
#include "compute/cuda/kernels/lists.h"
#include "compute/cuda/kernels/recurrence.h"
#include "compute/cuda/kernels/tables.h"
#include "compute/cuda/kernels/update.h"

namespace clickmill::cuda {

// The arguments of cublasGemmStridedBatchedEx, in its own terms: column-major, with
// C [m, n] = op(A) [m, k] times op(B) [k, n]. Sums and C are fp32.
struct Gemm {
  enum class Operands : uint8_t { kFp32, kTf32, kBf16 };

  struct Matrix {
    void* address;
    int leading;
    int64_t stride = 0;  // From one product of the batch to the next.
    bool transposed = false;
  };

  Operands operands;
  int m;
  int n;
  int k;
  Matrix a;
  Matrix b;
  Matrix c;
  int batch = 1;
  float beta = 0;
};

template <class Cells>
struct LaunchesWith;

template <class... Cell>
struct LaunchesWith<std::variant<Cell...>> {
  using Any =
      std::variant<Gemm, FusedKernel, TransposeKernel, ColumnsKernel, GatherKernel, ClearSumsKernel,
                   AddToSumsKernel, ReadSumsKernel, GatherItemsKernel, ItemMagnitudesKernel,
                   AddItemsToSumsKernel, AttentionKernel, BilinearKernel, BilinearRightKernel,
                   BilinearLeftKernel, BilinearWeightsKernel, BilinearScalesKernel, UpdateKernel,
                   MergeKernel<fn::TakeChange>, MergeKernel<fn::AdoptMerged>, CellKernel<Cell>...,
                   CellGradientKernel<Cell>...>;
};

using Launch = LaunchesWith<fn::Cell>::Any;

}  // namespace clickmill::cuda
