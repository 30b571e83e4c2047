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

ListItems gather_items(const Var& table, const CellIndex& cells, const std::vector<int>& fields) {
  return {
      table.builder().add(op::GatherItems{cells.rows, fields}, {table, cells.index, cells.offsets}),
      cells, fields};
}

Var scatter_items(const Var& sums, const Var& gradient, const ListItems& items) {
  const CellIndex& cells = items.cells;
  return sums.builder().add(op::ScatterItems{{cells.rows, items.fields}},
                            {sums, gradient, cells.field_starts, cells.index, cells.offsets});
}

Var attend(const ListItems& items, const Var& query, const Var& start, const Var& w, const Var& v) {
  const Vars inputs = {items.vectors, items.cells.offsets, query, start, w, v};
  const int field = items.fields[0];
  return w.builder().add(op::Attend{field}, inputs, [=](const Var& dy, const Var&) {
    Vars all = inputs;
    all.insert(all.end(), {dy, transpose(w)});
    const Vars parts = w.builder().add_with_outputs(op::AttendGradient{field}, all);
    return Vars{parts[0], {}, parts[1], parts[2], transpose(parts[3]), parts[4]};
  });
}

}  // namespace clickmill
