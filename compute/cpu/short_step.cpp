// A matrix product on integers whose A has few rows, so that moving B is most of the work. Threads
// split B by its rows in memory, as they split its gradient and its update, so no part of B moves
// between their caches. Each thread packs a block and uses it at once.

#include <algorithm>

#include "compute/cpu/integer_operands.h"

namespace clickmill::cpu {
namespace {

class ShortStep : public Step, IntegerOperands {
 public:
  ShortStep(const Machine& machine, const Graph& graph, const Node& node)
      : IntegerOperands(machine, graph, node), machine_(machine), node_(node) {
    constexpr int64_t kLeastLength = 96;
    const int64_t threads = std::min<int64_t>(parts_for(machine.pool), machine.pool.threads());
    if (b.step != 1) depths_ = std::clamp<int64_t>(b.length / kLeastLength, 1, threads);
    ranges_ = round_up(ceil_div(b.count, kMostColumns), ceil_div(threads, depths_));
    ranges_ = std::min(ranges_, ceil_div(b.count, machine.kernels->panel));
  }

  Threads threads() const override {
    return depths_ * ranges_ > 1 ? Threads::kPool : Threads::kOne;
  }
  int64_t scratch_bytes() const override {
    return (machine_.pool.threads() * kThreadWords + depths_ * a.count * b.count) *
           int64_t{sizeof(float)};
  }

  void run(const Frame& frame) override {
    a.numbers = frame.floats(node_.inputs[0]);
    b.numbers = frame.floats(node_.inputs[1]);
    float* c = frame.floats(node_.outputs[0]);
    auto* scratch = reinterpret_cast<int32_t*>(frame.scratch);
    auto* partials = reinterpret_cast<float*>(scratch + machine_.pool.threads() * kThreadWords);
    const int64_t size = a.count * b.count;
    machine_.pool.run(depths_ * ranges_, [&](int64_t task, int thread) {
      const int64_t depth = task / ranges_;
      const auto [column, columns] = piece(b.count, task % ranges_, ranges_);
      const auto [first, length] = piece(b.length, depth, depths_);
      multiply(a.along(first, length), b.some(column, columns).along(first, length),
               (depths_ == 1 ? c : partials + depth * size) + column,
               scratch + thread * kThreadWords);
    });
    if (depths_ > 1) sum_partials(machine_, {partials, depths_, size, size, 1}, c);
  }

 private:
  static constexpr int64_t kThreadWords = kScratchWords + kMostColumns * Lines::kWords;

  void multiply(const Lines& rows, const Lines& columns, float* c, int32_t* scratch) const {
    int32_t* packed = scratch + kScratchWords;
    for (int64_t block = 0; block < rows.blocks(); ++block) {
      machine_.kernels->pack_panels(columns.block(block), packing(), packed);
      machine_.kernels->integer_product(
          {rows.block(block), packed, 0, columns.count, c, b.count, bytes, block > 0}, scratch);
    }
  }

  const Machine& machine_;
  Node node_;
  int64_t depths_ = 1;  // Pieces of the inner dimension, each with its own partial sums.
  int64_t ranges_ = 1;  // Of the result's columns.
};

}  // namespace

std::unique_ptr<Step> make_short_step(const Machine& machine, const Graph& graph,
                                      const Node& node) {
  return std::make_unique<ShortStep>(machine, graph, node);
}

}  // namespace clickmill::cpu
