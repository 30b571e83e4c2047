#include "compute/ops.h"

namespace clickmill {

Var gather(const Var& table, const CellIndex& cells) {
  const auto gradient = [=](const Var& dy, const Var&) {
    return Vars{
        dy.builder().add(op::Scatter{}, {dy, cells.field_starts, cells.index, cells.offsets})};
  };
  return table.builder().add(op::Gather{cells.rows, cells.field_starts[0] - 1},
                             {table, cells.index, cells.offsets}, gradient);
}

}  // namespace clickmill
