#include "compute/ops.h"

namespace clickmill {
namespace {

std::vector<int> summed_fields(const CellIndex& cells) {
  std::vector<int> summed = cells.summed;
  summed.resize(cells.field_starts[0] - 1);
  return summed;
}

}  // namespace

Var gather(const Var& table, const CellIndex& cells) {
  return table.builder().add(op::Gather{cells.rows, summed_fields(cells)},
                             {table, cells.index, cells.offsets},
                             [=](const Var& dy, const Var&) { return Vars{scatter(dy, cells)}; });
}

Var scatter(const Var& x, const CellIndex& cells) {
  return x.builder().add(op::Scatter{summed_fields(cells)},
                         {x, cells.field_starts, cells.index, cells.offsets});
}

}  // namespace clickmill
