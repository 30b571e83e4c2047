#include "compute/cuda/lowering.h"

#include <algorithm>
#include <bit>

#include "compute/cuda/fuser.h"

namespace clickmill::cuda {
namespace {

// Enough to hide the latency of memory on the largest cards.
constexpr int kThreadsWanted = 1 << 18;

int power_of_two_for(int count) {
  return static_cast<int>(std::bit_ceil(static_cast<unsigned>(count)));
}

// Reduces the middle axis of [outer, extent, inner].
void reduce(Schedule& schedule, Reduction reduction, const Expression& expression, int outer,
            int extent, int inner, float* out) {
  constexpr int kWarp = 32;
  constexpr int kSectorFloats = 8;  // The least that a read from memory fetches.
  constexpr int kMostRounds = 8;    // Beyond this, a second launch is quicker than a longer loop.
  const int outputs = outer * inner;
  if (outputs == 0) return;
  const int rounds = std::max(1, groups_of(Elements::kMost, extent));
  const int sharers_wanted = groups_of(outputs, kThreadsWanted);
  // Along the last axis, up to a warp shares a row even if there are rows enough, to read it in
  // one.
  const int readers = inner == 1 ? std::min(kWarp, groups_of(Elements::kMost, rounds)) : 1;
  const int team = std::min({power_of_two_for(rounds),
                             kBlockThreads / power_of_two_for(std::min(inner, kSectorFloats)),
                             power_of_two_for(std::max(readers, sharers_wanted))});
  const int rounds_each = groups_of(team, rounds);
  const int parts =
      rounds_each > kMostRounds ? std::min(rounds_each, groups_of(team, sharers_wanted)) : 1;
  float* partial = parts > 1 ? schedule.scratch(int64_t{parts} * outputs) : out;
  schedule.add(Job{outputs, reduction, partial, extent, inner, team, parts}, expression);
  if (parts > 1) reduce(schedule, reduction, expression_of(partial), 1, parts, outputs, out);
}

// Adds the launches of one node that is not element-wise.
class NodeLowering {
 public:
  NodeLowering(Schedule& schedule, Fuser& fuser, const Node& node, bool tf32)
      : schedule_(schedule), fuser_(fuser), node_(node), tf32_(tf32) {}

  // The fuser takes these.
  void operator()(const op::Map& /*op*/) {}
  void operator()(const op::ToBfloat& /*op*/) {}
  void operator()(const op::Uniform& /*op*/) {}

  void operator()(const op::Sum& sum) { reduce_axis(Reduction::kSum, sum.axis); }
  void operator()(const op::Max& max) { reduce_axis(Reduction::kMax, max.axis); }

  void operator()(const op::Transpose& /*op*/) {
    schedule_.add(TransposeKernel{in(0), out(), out_size(), extent(0, 1), extent(0, 2)});
  }

  void operator()(const op::IndexSelect& index_select) {
    std::vector<std::vector<int>> sources;
    sources.reserve(index_select.columns.size());
    for (const int column : index_select.columns) sources.push_back({column});
    sum_columns(sources);
  }

  void operator()(const op::IndexAdd& index_add) {
    std::vector<std::vector<int>> sources(out_extent(1));
    for (int i = 0; i < std::ssize(index_add.columns); ++i)
      sources[index_add.columns[i]].push_back(i);
    sum_columns(sources);
  }

  void operator()(const op::MatMul& product) {
    multiply(out_extent(0), out_extent(1), extent(0, product.transpose_a ? 0 : 1),
             {in(0), leading(0), 0, product.transpose_a},
             {in(1), leading(1), 0, product.transpose_b}, {out(), out_extent(1)});
  }

  void operator()(const op::RowMatMul& product) {
    const int m = out_extent(1);
    const int k = extent(1, 1);
    const int n = extent(1, 2);
    multiply(m, n, k, {in(0), extent(0, 2), m * k, product.transpose_a}, {in(1), n, k * n},
             {out(), n, m * n}, extent(0, 0));
  }

  void operator()(const op::FieldMatMul& /*op*/) {
    const int fields = extent(0, 1);
    const int k = extent(0, 2);
    const int n = extent(1, 2);
    multiply(extent(0, 0), n, k, {in(0), fields * k, k}, {in(1), n, k * n}, {out(), fields * n, n},
             fields);
  }

  void operator()(const op::FieldOuter& /*op*/) {
    const int fields = extent(0, 1);
    const int k = extent(0, 2);
    const int n = extent(1, 2);
    multiply(k, n, extent(0, 0), {in(0), fields * k, k, true}, {in(1), fields * n, n},
             {out(), n, k * n}, fields);
  }

  void operator()(const op::Bilinear& /*op*/) {
    schedule_.add(BilinearKernel{pairs_from(0), out(), is_narrow(node_.outputs[0]),
                                 schedule_.padding_of(node_.outputs[0]).unused});
  }

  void operator()(const op::BilinearGradient& /*op*/) {
    const Pairs pairs = pairs_from(2);
    const int terms = pairs.rows * pairs.columns();
    float* d_left = schedule_.scratch(terms);
    float* scale_terms = pairs.scales != nullptr ? schedule_.scratch(terms) : nullptr;
    schedule_.add(BilinearRightKernel{pairs, in(0), out(0), d_left, scale_terms});
    schedule_.add(BilinearLeftKernel{pairs, in(1), d_left, out(0)});

    constexpr int kLeastRows = 16;
    BilinearWeightsKernel weights{pairs, d_left, nullptr, 1};
    weights.parts =
        std::min(groups_of(kLeastRows, pairs.rows), groups_of(weights.threads(), kThreadsWanted));
    weights.out = schedule_.scratch(int64_t{weights.parts} * out_size(1));
    schedule_.add(weights);
    reduce(schedule_, Reduction::kSum, expression_of(weights.out), 1, weights.parts, out_size(1),
           out(1));

    if (pairs.scales == nullptr) return;
    const int products = pairs.rows * pairs.count();
    float* d_products = schedule_.scratch(products);
    reduce(schedule_, Reduction::kSum, expression_of(scale_terms), products, pairs.dim, 1,
           d_products);
    schedule_.add(BilinearScalesKernel{pairs, d_products, out(2)});
  }

  void operator()(const op::Recurrence& op) {
    std::visit([&](auto cell) { recur(cell); }, op.cell);
  }

  void operator()(const op::RecurrenceGradient& op) {
    std::visit([&](auto cell) { recur_backwards(cell); }, op.cell);
  }

  void operator()(const op::Gather& op) {
    schedule_.add(GatherKernel{cells_from(1, node_.outputs[0].shape, op.summed), in(0), out()});
  }

  void operator()(const op::Scatter& op) {
    const Cells cells = cells_from(2, node_.inputs[0].shape, op.summed);
    // The shares of a mean add up to 1. A list that is summed may have any number of items.
    const bool sums_lists = cells.offsets != nullptr && std::ranges::count(op.summed, 1) > 0;
    const unsigned most_terms = sums_lists ? INT32_MAX : cells.rows * cells.fields;
    const KeySums sums = start_sums(fuser_.read(node_.inputs[0]), cells.size(), most_terms,
                                    in<int>(1) + cells.fields);
    schedule_.add(AddToSumsKernel{sums, cells, in(0)});
    schedule_.add(ReadSumsKernel{sums, out()});
  }

  void operator()(const op::GatherItems& op) {
    schedule_.add(GatherItemsKernel{items_from(1, op), in(0), out()});
  }

  void operator()(const op::ScatterItems& op) {
    const ItemCells cells = items_from(3, op.lists);
    float* magnitudes = schedule_.scratch(cells.threads());
    schedule_.add(ItemMagnitudesKernel{cells, in(1), magnitudes});
    const KeySums sums = start_sums(expression_of(magnitudes), cells.threads(),
                                    cells.threads() / cells.dim, in<int>(2) + extent(2, 0) - 1);
    schedule_.add(AddItemsToSumsKernel{sums, cells, in(1)});
    schedule_.add(ReadSumsKernel{sums, out(), in(0)});
  }

  void operator()(const op::Attend& op) { add_stages(attention_to(op.field), {Stage::kPool}); }

  void operator()(const op::AttendGradient& op) {
    AttentionKernel kernel = attention_to(op.field);
    const int rows = kernel.lists.rows;
    kernel.dy = in(6);
    kernel.slopes = schedule_.scratch(schedule_.capacity());
    kernel.d_query = out(1);
    kernel.d_start = out(2);
    kernel.d_w = schedule_.scratch(int64_t{rows} * out_size(3));
    kernel.d_v = schedule_.scratch(int64_t{rows} * out_size(4));
    add_stages(kernel, {Stage::kDItems, Stage::kDUnits, Stage::kDWeights, Stage::kDQuery});
    reduce(schedule_, Reduction::kSum, expression_of(kernel.d_w), 1, rows, out_size(3), out(3));
    reduce(schedule_, Reduction::kSum, expression_of(kernel.d_v), 1, rows, out_size(4), out(4));
  }

 private:
  using Stage = AttentionKernel::Stage;

  // Sums for each key, cleared, whose unit suits the largest of `count` terms.
  KeySums start_sums(const Expression& terms, int count, unsigned most_terms, const int* keys) {
    float* largest = schedule_.scratch(1);
    reduce(schedule_, Reduction::kLargestMagnitude, terms, 1, count, 1, largest);
    const int dim = out_extent(1);
    const KeySums sums{schedule_.scratch<KeySums::Word>(schedule_.capacity() * dim),
                       keys,
                       largest,
                       dim,
                       checked_size(schedule_.capacity()),
                       static_cast<int>(std::bit_width(most_terms))};
    schedule_.add(ClearSumsKernel{sums});
    return sums;
  }

  ItemCells items_from(int index, const op::GatherItems& op) {
    return {{in<int>(index + 1), checked_size(op.rows), op.fields[0]},
            in<int>(index),
            schedule_.table(op.fields),
            extent(0, 1),
            checked_size(extent(0, 1) * std::ssize(op.fields))};
  }

  AttentionKernel attention_to(int field) {
    const int units = extent(4, 2);
    return {{in<int>(1), extent(2, 0), field},
            extent(4, 1),
            units,
            in(0),
            in(2),
            in(3),
            in(4),
            in(5),
            schedule_.scratch(schedule_.capacity() * units),
            schedule_.scratch(schedule_.capacity()),
            out()};
  }

  // The stages that find the items' shares, and then `rest`.
  void add_stages(AttentionKernel kernel, std::vector<Stage> rest) {
    rest.insert(rest.begin(), {Stage::kHidden, Stage::kScores, Stage::kShares});
    for (const Stage stage : rest) {
      kernel.stage = stage;
      schedule_.add(kernel);
    }
  }

  void reduce_axis(Reduction reduction, int axis) {
    const Shape& shape = node_.inputs[0].shape;
    reduce(schedule_, reduction, fuser_.read(node_.inputs[0]),
           checked_size(size_of(shape, 0, axis)), extent(0, axis),
           checked_size(size_of(shape, axis + 1)), out());
  }

  void sum_columns(const std::vector<std::vector<int>>& sources) {
    std::vector<int> starts = {0};
    std::vector<int> all;
    for (const std::vector<int>& of_column : sources) {
      all.insert(all.end(), of_column.begin(), of_column.end());
      starts.push_back(static_cast<int>(all.size()));
    }
    schedule_.add(ColumnsKernel{in(0), out(), schedule_.table(starts), schedule_.table(all),
                                out_size(), extent(0, 1), out_extent(1)});
  }

  // c [m, n] = a [m, k] times b [k, n] + beta c, all row-major. cuBLAS sees each transposed, so it
  // is asked for b times a.
  void multiply(int m, int n, int k, const Gemm::Matrix& a, const Gemm::Matrix& b,
                const Gemm::Matrix& c, int batch = 1, float beta = 0) {
    using Operands = Gemm::Operands;
    const Operands wide = tf32_ ? Operands::kTf32 : Operands::kFp32;
    schedule_.add(
        Gemm{is_narrow(node_.inputs[0]) ? Operands::kBf16 : wide, n, m, k, b, a, c, batch, beta});
  }

  template <class Cell>
  void recur(Cell /*cell*/) {
    TimeStep step{in(3), extent(0, 0), extent(0, 1), extent(1, 0), 0};
    const int gates = extent(1, 1);
    float* product = schedule_.scratch(int64_t{step.sequences} * gates);
    for (; step.now < step.steps; ++step.now) {
      if (step.now > 0) {
        multiply(step.sequences, gates, step.units, {out(1) + step.at(0), step.steps * step.units},
                 {in(1), gates}, {product, gates});
      }
      schedule_.add(CellKernel<Cell>{step, in(0), product, in(2), out(0), out(1), out(2)});
    }
  }

  template <class Cell>
  void recur_backwards(Cell /*cell*/) {
    TimeStep step{in(3), extent(0, 0), extent(0, 1), extent(1, 0), extent(0, 1) - 1};
    const int gates = extent(1, 1);
    float* d_start = schedule_.scratch(int64_t{step.sequences} * step.units);
    for (; step.now >= 0; --step.now) {
      schedule_.add(CellGradientKernel<Cell>{step, in(0), in(2), in(4), d_start, out(0), out(1)});
      if (step.now == 0) break;
      multiply(step.sequences, step.units, gates,
               {out(1) + step.at(0, Cell::kGates), step.steps * gates}, {in(1), gates, 0, true},
               {d_start, step.units}, 1, /*beta=*/1);
    }
  }

  // Input `e` is the embeddings. The weights and any scales follow it.
  Pairs pairs_from(int e) {
    std::vector<int> members;
    for (int i = 0; i < extent(e, 1); ++i) {
      for (int j = i + 1; j < extent(e, 1); ++j) members.insert(members.end(), {i, j});
    }
    return {in(e),        in(e + 1),    in(e + 2),   schedule_.table(members),
            extent(e, 0), extent(e, 1), extent(e, 2)};
  }

  Cells cells_from(int index, const Shape& shape, const std::vector<int>& summed) {
    return {in<int>(index),         in<int>(index + 1),     schedule_.table(summed),
            checked_size(shape[0]), checked_size(shape[1]), checked_size(shape[2])};
  }

  // Null for an optional input that is absent.
  template <class T = float>
  T* in(int i) {
    return i < std::ssize(node_.inputs) ? schedule_.at<T>(node_.inputs[i]) : nullptr;
  }
  float* out(int i = 0) { return schedule_.at(node_.outputs[i]); }
  int extent(int input, int axis) const { return checked_size(node_.inputs[input].shape[axis]); }
  int leading(int input) const {
    return extent(input, 1) + schedule_.padding_of(node_.inputs[input]).unused;
  }
  int out_extent(int axis) const { return checked_size(node_.outputs[0].shape[axis]); }
  int out_size(int i = 0) const { return checked_size(size_of(node_.outputs[i].shape)); }
  bool is_narrow(const View& view) const {
    return schedule_.graph().storages[view.storage].type == DType::kBfloat;
  }

  Schedule& schedule_;
  Fuser& fuser_;
  const Node& node_;
  bool tf32_;
};

}  // namespace

void lower(Schedule& schedule, bool tf32) {
  Fuser fuser(schedule);
  for (const Node& node : schedule.graph().nodes) {
    if (Fuser::takes(node)) {
      fuser.defer(node);
      continue;
    }
    if (!std::holds_alternative<op::Sum>(node.op) && !std::holds_alternative<op::Max>(node.op)) {
      for (const View& input : node.inputs) fuser.materialise(input);
    }
    std::visit(NodeLowering(schedule, fuser, node, tf32), node.op);
    schedule.end_stage();
  }
  fuser.finish();
}

}  // namespace clickmill::cuda
