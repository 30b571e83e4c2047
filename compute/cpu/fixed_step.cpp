// A matrix product on integers. B is packed once, for all threads. A task is a piece of the
// result that fits a core's cache, and packs the rows of A that it needs.

#include <algorithm>

#include "compute/cpu/step.h"
#include "core/base/pages.h"

namespace clickmill::cpu {
namespace {

// The rows of a matrix, or its columns.
Lines lines_of(const Shape& shape, bool columns) {
  if (columns) return {nullptr, shape[1], shape[0], 1, shape[1]};
  return {nullptr, shape[0], shape[1], shape[1], 1};
}

class FixedStep : public Step {
 public:
  FixedStep(const Machine& machine, const Graph& graph, const Node& node)
      : machine_(machine),
        node_(node),
        a_(lines_of(node.inputs[0].shape, std::get<op::MatMul>(node.op).transpose_a)),
        b_(lines_of(node.inputs[1].shape, !std::get<op::MatMul>(node.op).transpose_b)),
        panel_(machine.kernels->panel),
        // Only gradients have a transposed operand.
        bytes_(machine.byte_gradients && (a_.step != 1 || b_.step == 1)),
        block_words_(round_up(b_.count, panel_) * Lines::kWords) {
    if (graph.storages[node.inputs[1].storage].home == Home::kParameter && !trains(graph)) {
      kept_ = Pages(packed_bytes());
    }
    cut_into_tasks();
  }

  int64_t scratch_bytes() const override {
    return machine_.team.threads() * kThreadBytes + (keeps_b() ? 0 : packed_bytes());
  }

  void run(const Frame& frame) override {
    a_.numbers = reinterpret_cast<const float*>(frame.addresses[node_.inputs[0].storage]);
    b_.numbers = reinterpret_cast<const float*>(frame.addresses[node_.inputs[1].storage]);
    auto* c = reinterpret_cast<float*>(frame.addresses[node_.outputs[0].storage]);
    auto* packed =
        keeps_b()
            ? kept_.as<int32_t>()
            : reinterpret_cast<int32_t*>(frame.scratch + machine_.team.threads() * kThreadBytes);
    if (!keeps_b() ||
        std::exchange(kept_version_, machine_.weights_version) != machine_.weights_version) {
      pack_b(packed);
    }
    machine_.team.run(strips_ * ranges_, [&](int64_t task, int thread) {
      const auto [row, rows] = piece(a_.count, task % strips_, strips_);
      const auto [column, columns] = piece(b_.count, task / strips_, ranges_);
      machine_.kernels->fixed_product(
          {a_.some(row, rows), packed + column * Lines::kWords, block_words_, columns,
           c + row * b_.count + column, b_.count, bytes_},
          reinterpret_cast<int32_t*>(frame.scratch + thread * kThreadBytes));
    });
  }

 private:
  static constexpr int64_t kMostRows = 128;
  static constexpr int64_t kMostColumns = 512;
  static constexpr int64_t kThreadBytes = kMostRows * Lines::kWords * sizeof(int32_t);

  static bool trains(const Graph& graph) {
    return std::ranges::count(graph.storages, Home::kGradient, &Storage::home) > 0;
  }
  bool keeps_b() const { return !kept_.bytes().empty(); }
  int64_t packed_bytes() const { return b_.blocks() * block_words_ * int64_t{sizeof(int32_t)}; }

  // The first line of a piece, which is whole panels, and how many it has.
  std::pair<int64_t, int64_t> piece(int64_t lines, int64_t index, int64_t pieces) const {
    const int64_t panels = ceil_div(lines, panel_);
    const int64_t first = part_start(panels, index, pieces) * panel_;
    return {first, std::min(lines, part_start(panels, index + 1, pieces) * panel_) - first};
  }

  // Narrow strips cost only a little more memory traffic, and narrow ranges pack A again.
  void cut_into_tasks() {
    constexpr int64_t kLeastLines = 32;
    constexpr int64_t kProductsPerByte = 8;  // About as long as moving one takes.
    const int64_t wanted =
        machine_.team.parts_for(a_.count * b_.count * a_.length / kProductsPerByte);
    const int64_t threads = std::min<int64_t>(wanted, machine_.team.threads());
    const auto cut = [&](int64_t lines, int64_t most_lines, int64_t pieces) {
      return std::max(ceil_div(lines, most_lines), std::min(pieces, lines / kLeastLines));
    };
    ranges_ = ceil_div(b_.count, kMostColumns);
    strips_ = cut(a_.count, kMostRows, ceil_div(wanted, ranges_));
    if (strips_ * ranges_ < 4 * threads)
      strips_ = cut(a_.count, kMostRows, round_up(strips_, threads));
    ranges_ = cut(b_.count, kMostColumns, ceil_div(threads, strips_));
  }

  void pack_b(int32_t* packed) const {
    const int64_t ranges = ceil_div(b_.count, kMostColumns);
    const int64_t pieces = b_.blocks() * ranges;
    const int64_t parts = std::min(pieces, machine_.team.parts_for(4 * packed_bytes()));
    machine_.team.run(parts, [&](int64_t part, int /*thread*/) {
      for (int64_t i = part_start(pieces, part, parts); i < part_start(pieces, part + 1, parts);
           ++i) {
        // In the order of B's memory.
        const int64_t block = b_.step == 1 ? i % b_.blocks() : i / ranges;
        const auto [first, count] =
            piece(b_.count, b_.step == 1 ? i / b_.blocks() : i % ranges, ranges);
        machine_.kernels->pack_panels(b_.block(block).some(first, count),
                                      bytes_ ? Packing::kBytesOfB : Packing::kHalves,
                                      packed + block * block_words_ + first * Lines::kWords);
      }
    });
  }

  const Machine& machine_;
  Node node_;
  Lines a_;
  Lines b_;
  int64_t panel_;
  bool bytes_;
  int64_t block_words_;
  int64_t strips_ = 1;  // Of the result's rows.
  int64_t ranges_ = 1;  // Of its columns.
  Pages kept_;          // A program that only scores packs its weights once.
  int64_t kept_version_ = -1;
};

}  // namespace

std::unique_ptr<Step> make_fixed_step(const Machine& machine, const Graph& graph,
                                      const Node& node) {
  return std::make_unique<FixedStep>(machine, graph, node);
}

}  // namespace clickmill::cpu
