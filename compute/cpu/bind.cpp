#include "compute/cpu/bind.h"

#include <algorithm>
#include <array>

#include <glog/logging.h>

namespace clickmill::cpu {
namespace {

// Merges neighbouring axes along which every operand is alike, to make the inner loop long.
MapLoops map_loops_of(const Node& node) {
  const Shape& shape = node.outputs[0].shape;
  MapLoops loops{{shape[0], 1, 1, 1}, {}};
  std::array<int64_t, 2> strides = {1, 1};
  const auto stride_along = [&](size_t input, size_t axis) -> int64_t {
    if (input >= node.inputs.size()) return 0;
    const Shape& own = node.inputs[input].shape;
    const size_t missing = shape.size() - own.size();
    if (axis < missing || own[axis - missing] == 1) return 0;
    return std::exchange(strides[input], strides[input] * own[axis - missing]);
  };

  int loop = MapLoops::kAxes;
  for (size_t axis = shape.size() - 1; axis > 0; --axis) {
    if (shape[axis] == 1) continue;
    const std::array<int64_t, 2> now = {stride_along(0, axis), stride_along(1, axis)};
    const auto alike = [&](int i) { return (now[i] == 0) == (loops.strides[i][loop] == 0); };
    if (loop == MapLoops::kAxes || !alike(0) || !alike(1)) {
      CHECK_GT(--loop, 0) << "a broadcast changes direction too often";
      for (const int i : {0, 1}) loops.strides[i][loop] = now[i];
    }
    loops.extents[loop] *= shape[axis];
  }
  for (const int i : {0, 1}) {
    loops.strides[i][0] = stride_along(i, 0);
    // With one number in a row, the rows are the inner loop.
    if (loop == MapLoops::kAxes) loops.strides[i][3] = loops.strides[i][0];
  }
  return loops;
}

bool all_differ(std::vector<int> numbers) {
  std::ranges::sort(numbers);
  return std::ranges::adjacent_find(numbers) == numbers.end();
}

class Binder {
 public:
  Binder(const Machine& machine, const Graph& graph, const Node& node)
      : machine_(machine), kernels_(*machine.kernels), graph_(graph), node_(node) {}

  BoundKernel operator()(const op::Map& map) const {
    return with(kernels_.map[map.function.index()], map_loops_of(node_));
  }
  BoundKernel operator()(const op::Sum& sum) const {
    if (sum.axis == 0) return with(kernels_.sum_across_rows, size_of(in(), 1));
    return with(kernels_.sum_within_rows, around(sum.axis));
  }
  BoundKernel operator()(const op::Max& max) const {
    return with(kernels_.max_within_rows, around(max.axis));
  }
  BoundKernel operator()(const op::Transpose& /*op*/) const {
    return with(kernels_.transpose, Block{1, in()[1], in()[2]});
  }
  BoundKernel operator()(const op::IndexSelect& index_select) const {
    return with_columns(kernels_.index_select, index_select.columns, in()[1], node_.outputs);
  }
  BoundKernel operator()(const op::IndexAdd& index_add) const {
    return with_columns(kernels_.index_add, index_add.columns, out()[1], node_.inputs);
  }
  BoundKernel operator()(const op::ToBfloat& /*op*/) const {
    return with(kernels_.narrow, size_of(in(), 1));
  }
  BoundKernel operator()(const op::Uniform& uniform) const {
    return {[kernel = kernels_.uniform, width = size_of(out(), 1), uniform](const Tile& tile,
                                                                            const Feed& feed) {
      kernel(width, feed.random_key(uniform.stream), tile);
    }};
  }
  BoundKernel operator()(const op::MatMul& /*op*/) const {
    return bind_integer_tiles(machine_, graph_, node_);
  }
  BoundKernel operator()(const op::RowMatMul& product) const {
    return with(kernels_.row_matmul[product.transpose_a ? 1 : 0],
                FieldSizes{in()[0], out()[1], node_.inputs[1].shape[1], out()[2]});
  }
  BoundKernel operator()(const op::FieldMatMul& /*op*/) const {
    return with_field_weights(kernels_.field_matmul);
  }
  BoundKernel operator()(const op::FieldOuter& /*op*/) const {
    return with_field_weights(kernels_.field_outer);
  }
  BoundKernel operator()(const op::Bilinear& /*op*/) const {
    const bool narrow = graph_.storages[node_.outputs[0].storage].type == DType::kBfloat;
    return with_pairs(narrow ? kernels_.bilinear_to_bfloat : kernels_.bilinear, in());
  }
  BoundKernel operator()(const op::BilinearGradient& /*op*/) const {
    return with_pairs(kernels_.bilinear_gradient, out());
  }
  BoundKernel operator()(const op::Recurrence& op) const {
    return with_steps(kernels_.recurrence[op.cell.index()]);
  }
  BoundKernel operator()(const op::RecurrenceGradient& op) const {
    return with_steps(kernels_.recurrence_gradient[op.cell.index()]);
  }
  BoundKernel operator()(const op::Gather& op) const {
    return {[kernel = kernels_.gather, sizes = FieldSizes{out()[0], out()[1], out()[2]},
             summed = op.summed](const Tile& tile, const Feed&) {
      kernel(sizes, summed.data(), tile);
    }};
  }
  BoundKernel operator()(const auto& /*op*/) const {
    LOG(FATAL) << "op " << node_.op.index() << " is a step of its own";
    return {};
  }

 private:
  const Shape& in() const { return node_.inputs[0].shape; }
  const Shape& out() const { return node_.outputs[0].shape; }

  Block around(int axis) const {
    return {size_of(in(), 1, axis), in()[axis], size_of(in(), axis + 1)};
  }

  static BoundKernel with(auto* kernel, auto sizes) {
    return {[=](const Tile& tile, const Feed&) { kernel(sizes, tile); }};
  }

  static BoundKernel with_columns(auto* kernel, std::vector<int> columns, int64_t wide,
                                  const std::vector<View>& taken) {
    std::vector<ColumnRun> runs;
    const int* own = columns.data();
    for (int operand = 0; operand < std::ssize(taken); own += taken[operand++].shape[1]) {
      const int64_t width = taken[operand].shape[1];
      for (int i = 0; i < width; ++i) {
        if (i == 0 || own[i] != own[i - 1] + 1) runs.push_back({own[i], i, 0, operand, width});
        ++runs.back().length;
      }
    }
    const bool each_once = std::ssize(columns) == wide && all_differ(std::move(columns));
    return {[=](const Tile& tile, const Feed&) {
      kernel({runs.data(), std::ssize(runs), wide, each_once}, tile);
    }};
  }

  BoundKernel with_field_weights(Kernels::FieldKernel* kernel) const {
    BoundKernel bound = with(kernel, FieldSizes{in()[0], in()[1], in()[2], out()[2]});
    bound.least_tile_rows = 16;
    return bound;
  }

  static BoundKernel with_pairs(Kernels::FieldKernel* kernel, const Shape& e) {
    BoundKernel bound = with(kernel, FieldSizes{e[0], e[1], e[2]});
    bound.scratch_floats_per_row = 4 * e[1] * e[2];
    bound.least_tile_rows = 16;
    return bound;
  }

  BoundKernel with_steps(Kernels::RecurrenceKernel* kernel) const {
    const Shape& w = node_.inputs[1].shape;
    BoundKernel bound = with(
        kernel, RecurrenceSizes{in()[1], w[0], machine_.integers && w[0] >= kThinnestProduct,
                                machine_.byte_gradients && is_any<op::RecurrenceGradient>(node_),
                                std::ranges::any_of(graph_.nodes, is_any<op::RecurrenceGradient>)});
    // Enough for float or integer panels, transposed or not.
    bound.scratch_floats = round_up(w[0] + Lines::kWords, RecurrenceSizes::kPanel) *
                           round_up(w[1] + Lines::kWords, RecurrenceSizes::kPanel);
    bound.scratch_floats_per_row = 2 * w[1];
    bound.one_tile_each = true;
    return bound;
  }

  const Machine& machine_;
  const Kernels& kernels_;
  const Graph& graph_;
  const Node& node_;
};

}  // namespace

BoundKernel bind_kernel(const Machine& machine, const Graph& graph, const Node& node) {
  return std::visit(Binder(machine, graph, node), node.op);
}

}  // namespace clickmill::cpu
