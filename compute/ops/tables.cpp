#include "compute/ops.h"

namespace clickmill {

Var gather(const Var& table, const CellIndex& cells) {
  std::vector<int> summed = cells.summed;
  summed.resize(cells.field_starts[0] - 1);
  const auto gradient = [=](const Var& dy, const Var&) {
    return Vars{dy.builder().add(op::Scatter{summed},
                                 {dy, cells.field_starts, cells.index, cells.offsets})};
  };
  return table.builder().add(op::Gather{cells.rows, summed}, {table, cells.index, cells.offsets},
                             gradient);
}

}  // namespace clickmill
