// A matrix product on integers. A task is a piece of the result that fits a core's cache, and packs
// the rows of A that it needs. B is packed once for all of them.

#include <algorithm>

#include "base/os/pages.h"
#include "compute/cpu/integer_operands.h"

namespace clickmill::cpu {
namespace {

class IntegerStep : public Step, IntegerOperands {
 public:
  IntegerStep(const Machine& machine, const Graph& graph, const Node& node)
      : IntegerOperands(machine, graph, node),
        machine_(machine),
        node_(node),
        kept_(b_lasts ? packed_bytes() : 0) {
    cut_into_tasks();
  }

  Threads threads() const override {
    return strips_ * ranges_ > 1 ? Threads::kPool : Threads::kOne;
  }
  int64_t scratch_bytes() const override {
    return machine_.pool.threads() * kThreadBytes + (b_lasts ? 0 : packed_bytes());
  }

  void run(const Frame& frame) override {
    a.numbers = frame.floats(node_.inputs[0]);
    b.numbers = frame.floats(node_.inputs[1]);
    float* c = frame.floats(node_.outputs[0]);
    const auto scratch_of = [&](int thread) {
      return reinterpret_cast<int32_t*>(frame.scratch + thread * kThreadBytes);
    };
    int32_t* packed = b_lasts ? kept_.as<int32_t>() : scratch_of(machine_.pool.threads());
    if (needs_packing(machine_.weights_version)) pack_b(packed);
    machine_.pool.run(strips_ * ranges_, [&](int64_t task, int thread) {
      const auto [row, rows] = piece(a.count, task / ranges_, strips_);
      const auto [column, columns] = piece(b.count, task % ranges_, ranges_);
      const IntegerProduct product{a.some(row, rows),
                                   packed + column * Lines::kWords,
                                   block_words,
                                   columns,
                                   c + row * b.count + column,
                                   b.count,
                                   bytes};
      if (std::get<op::MatMul>(node_.op).of_pairs)
        return multiply_pairs(product, frame, row, scratch_of(thread));
      machine_.kernels->integer_product(product, scratch_of(thread));
    });
  }

 private:
  static constexpr int64_t kPairStride =
      Lines::kBlock + 16;  // A power of two would crowd the cache's sets.
  static constexpr int64_t kThreadBytes =
      (kScratchWords + kMostRows * kPairStride) * sizeof(int32_t);

  void multiply_pairs(IntegerProduct product, const Frame& frame, int64_t row,
                      int32_t* scratch) const {
    const Shape& e = node_.inputs[0].shape;
    const auto rows_of = [&](size_t index) {
      return index < node_.inputs.size() ? frame.floats(node_.inputs[index]) + row * size_of(e, 1)
                                         : nullptr;
    };
    auto* pairs = reinterpret_cast<float*>(scratch + kScratchWords);
    const Tile tile{{rows_of(0), frame.floats(node_.inputs[2]), rows_of(3)},
                    {pairs},
                    row,
                    product.a.count,
                    nullptr};
    for (int64_t first = 0; first < a.length; first += Lines::kBlock) {
      product.a = {pairs, tile.rows, std::min(Lines::kBlock, a.length - first), kPairStride, 1};
      machine_.kernels->some_pairs({e[0], e[1], e[2]}, {first, product.a.length, kPairStride},
                                   tile);
      machine_.kernels->integer_product(product, scratch);
      product.b += block_words;
      product.add = true;
    }
  }

  // A task is a strip of rows by a range of columns. Narrow strips cost only a little more memory
  // traffic, but each extra range packs A again.
  void cut_into_tasks() {
    constexpr int64_t kLeastLines = 32;
    const int64_t wanted = parts_for(machine_.pool);
    const int64_t threads = std::min<int64_t>(wanted, machine_.pool.threads());
    const auto cut = [&](int64_t lines, int64_t most_lines, int64_t pieces) {
      return std::max(ceil_div(lines, most_lines), std::min(pieces, lines / kLeastLines));
    };
    ranges_ = ceil_div(b.count, kMostColumns);
    strips_ = cut(a.count, kMostRows, ceil_div(wanted, ranges_));
    if (strips_ * ranges_ < 4 * threads)
      strips_ = cut(a.count, kMostRows, round_up(strips_, threads));
    ranges_ = cut(b.count, kMostColumns, ceil_div(threads, strips_));
  }

  void pack_b(int32_t* packed) const {
    const int64_t ranges = ceil_div(b.count, kMostColumns);
    const int64_t pieces = b.blocks() * ranges;
    const int64_t parts = std::min(pieces, machine_.pool.parts_for(4 * packed_bytes()));
    machine_.pool.run(parts, [&](int64_t part, int /*thread*/) {
      for (int64_t i = part_start(pieces, part, parts); i < part_start(pieces, part + 1, parts);
           ++i) {
        // In the order of B's memory.
        const int64_t block = b.step == 1 ? i % b.blocks() : i / ranges;
        const auto [first, count] =
            piece(b.count, b.step == 1 ? i / b.blocks() : i % ranges, ranges);
        machine_.kernels->pack_panels(b.block(block).some(first, count), packing(),
                                      packed + block * block_words + first * Lines::kWords);
      }
    });
  }

  const Machine& machine_;
  Node node_;
  Pages kept_;
  int64_t strips_ = 1;  // Of the result's rows.
  int64_t ranges_ = 1;  // Of its columns.
};

}  // namespace

std::unique_ptr<Step> make_integer_step(const Machine& machine, const Graph& graph,
                                        const Node& node) {
  if (trains(graph) && node.outputs[0].shape[0] <= IntegerOperands::kMostRows)
    return make_short_step(machine, graph, node);
  return std::make_unique<IntegerStep>(machine, graph, node);
}

}  // namespace clickmill::cpu
