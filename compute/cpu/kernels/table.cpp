// Compiled once for each instruction set, with CLICKMILL_KERNELS naming the table that it defines.

#include "compute/cpu/kernels/bilinear.h"
#include "compute/cpu/kernels/elementwise.h"
#include "compute/cpu/kernels/layout.h"
#include "compute/cpu/kernels/reductions.h"
#include "compute/cpu/kernels/tables.h"

namespace clickmill::cpu {
namespace {

template <class... Functions>
constexpr Kernels make_table(const std::variant<Functions...>* /*list*/) {
  return {
      .name = CLICKMILL_INSTRUCTIONS,
      .map = {map<Functions>...},
      .sum_within_rows = sum_within_rows,
      .sum_across_rows = sum_across_rows,
      .transpose = transpose,
      .take = take,
      .spread = spread,
      .narrow = narrow,
      .uniform = uniform,
      .field_matmul = field_matmul,
      .field_outer = field_outer,
      .bilinear = bilinear<float>,
      .bilinear_to_bfloat = bilinear<uint16_t>,
      .bilinear_gradient = bilinear_gradient,
      .gather = gather,
      .scatter = scatter,
      .adam = adam,
  };
}

}  // namespace

extern const Kernels CLICKMILL_KERNELS;
constinit const Kernels CLICKMILL_KERNELS = make_table(static_cast<fn::Function*>(nullptr));

}  // namespace clickmill::cpu
