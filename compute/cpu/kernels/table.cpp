// Compiled once for each instruction set, with CLICKMILL_KERNELS naming the table that it defines.

#include "compute/cpu/kernels/attention.h"
#include "compute/cpu/kernels/bilinear.h"
#include "compute/cpu/kernels/elementwise.h"
#include "compute/cpu/kernels/integer_product.h"
#include "compute/cpu/kernels/layout.h"
#include "compute/cpu/kernels/recurrence.h"
#include "compute/cpu/kernels/reductions.h"
#include "compute/cpu/kernels/tables.h"

namespace clickmill::cpu {
namespace {

template <class... Functions, class... Cells>
constexpr Kernels make_table(const std::variant<Functions...>* /*functions*/,
                             const std::variant<Cells...>* /*cells*/) {
  return {
      .name = CLICKMILL_INSTRUCTIONS,

      .panel = kPanel,
      .pack_panels = pack_panels,
      .integer_product = integer_product,
      .map = {map<Functions>...},
      .sum_within_rows = sum_within_rows,
      .max_within_rows = max_within_rows,
      .sum_across_rows = sum_across_rows,
      .transpose = transpose,
      .index_select = index_select,
      .index_add = index_add,
      .narrow = narrow,
      .uniform = uniform,
      .row_matmul = {row_matmul<false>, row_matmul<true>},
      .field_matmul = field_matmul,
      .field_outer = field_outer,
      .bilinear = bilinear<float>,
      .bilinear_to_bfloat = bilinear<uint16_t>,
      .bilinear_gradient = bilinear_gradient,
      .some_pairs = some_pairs,
      .recurrence = {recurrence<Cells>...},
      .recurrence_gradient = {recurrence_gradient<Cells>...},
      .gather = gather,
      .scatter = scatter,
      .attend = attend,
      .attend_gradient = attend_gradient,
      .update = update,
  };
}

}  // namespace

extern const Kernels CLICKMILL_KERNELS;
constinit const Kernels CLICKMILL_KERNELS =
    make_table(static_cast<fn::Function*>(nullptr), static_cast<fn::Cell*>(nullptr));

}  // namespace clickmill::cpu
