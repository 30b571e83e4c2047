#include "compute/ops.h"

namespace clickmill {

Var gather(const Var& table, const CellIndex& cells) {
  const auto gradient = [=](const Var& dy, const Var&) {
    return Vars{dy.builder().add(
        op::Scatter{}, {dy, cells.field_starts, cells.index, cells.offsets}, table.shape())};
  };
  return table.builder().add(op::Gather{}, {table, cells.index, cells.offsets},
                             {cells.rows, cells.field_starts[0] - 1, table[1]}, gradient);
}

}  // namespace clickmill
