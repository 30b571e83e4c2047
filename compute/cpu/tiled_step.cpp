// Runs a fused stage. The rows are cut into a fixed number of parts, and each part into tiles. A
// thread takes a part and runs every node on one tile before the next. Sums across rows are kept
// for each part and added in order, so a result does not depend on which thread took which part.

#include <algorithm>
#include <cstring>
#include <map>

#include <glog/logging.h>

#include "compute/cpu/bind.h"
#include "compute/cpu/step.h"

namespace clickmill::cpu {
namespace {

class TiledStep : public Step {
 public:
  TiledStep(const Machine& machine, const Graph& graph, const Stage& stage,
            const std::vector<bool>& tile_only)
      : machine_(machine), rows_(stage.rows) {
    for (const Node& node : stage.nodes) {
      CHECK_LE(node.inputs.size(), Tile::kMostOperands);
      const Tiling tiling = node.facts().tiling;
      Call call{bind_kernel(machine, graph, node), tiling.rows / rows_, {}, {}};
      const auto split = [&](const View& view) {
        return Operand{tile_only[view.storage] ? DataCursor::kTile : DataCursor::kWhole,
                       view.storage, graph.storages[view.storage].bytes() / rows_};
      };
      for (size_t i = 0; i < node.inputs.size(); ++i) {
        const View& view = node.inputs[i];
        call.inputs.push_back(tiling.splits_input(i) ? split(view)
                                                     : Operand{DataCursor::kWhole, view.storage});
      }
      for (size_t i = 0; i < node.outputs.size(); ++i) {
        const View& view = node.outputs[i];
        call.outputs.push_back(tiling.splits_output(i) ? split(view) : add_total(view));
      }
      calls_.push_back(std::move(call));
    }
    choose_tiles();
    place_tiles();
  }

  Threads threads() const override { return parts_ > 1 ? Threads::kPool : Threads::kOne; }
  int64_t scratch_bytes() const override {
    return machine_.pool.threads() * thread_bytes_ + parts_ * part_bytes_;
  }

  void run(const Frame& frame) override {
    for (const Call& call : calls_) {
      if (call.kernel.prepare) call.kernel.prepare(frame.addresses);
    }
    char* partials = frame.scratch + machine_.pool.threads() * thread_bytes_;
    machine_.pool.run(parts_, [&](int64_t part, int thread) {
      run_part(frame, part, frame.scratch + thread * thread_bytes_, partials + part * part_bytes_);
    });
    for (const Total& total : totals_) {
      auto* sums = reinterpret_cast<float*>(frame.addresses[total.storage]);
      const auto* first = reinterpret_cast<const float*>(partials + total.offset);
      sum_partials(machine_, {first, parts_, total.size, part_bytes_ / kFloatBytes, 1}, sums);
    }
  }

 private:
  static constexpr int64_t kFloatBytes = sizeof(float);
  static constexpr int64_t kCacheLine = 64;

  enum class DataCursor { kWhole, kTile, kPartial };

  struct Operand {
    DataCursor place;
    int storage;
    int64_t row_bytes = 0;  // 0 unless it is split.
    int64_t offset = 0;     // In the thread's or the part's scratch.
  };

  struct Call {
    BoundKernel kernel;
    int64_t rows_each;  // The node's rows for each row of the stage.
    std::vector<Operand> inputs;
    std::vector<Operand> outputs;
  };

  // An output that is a sum across rows.
  struct Total {
    int storage;
    int64_t size;
    int64_t offset;
  };

  Operand add_total(const View& view) {
    totals_.push_back({view.storage, size_of(view.shape), part_bytes_});
    part_bytes_ += round_up(totals_.back().size * kFloatBytes, kCacheLine);
    return {DataCursor::kPartial, view.storage, 0, totals_.back().offset};
  }

  template <class Visit>
  void for_each_operand(const Visit& visit) {
    for (int index = 0; index < std::ssize(calls_); ++index) {
      for (Operand& operand : calls_[index].inputs) visit(operand, index);
      for (Operand& operand : calls_[index].outputs) visit(operand, index);
    }
  }

  void choose_tiles() {
    // The few tensors that are live at once then fit in any L2 cache.
    constexpr int64_t kTileBytes = 24 << 10;
    int64_t widest = 1;
    int64_t touched = 0;
    int64_t least_rows = 1;
    for_each_operand([&](const Operand& operand, int index) {
      widest = std::max(widest, operand.row_bytes);
      touched += operand.row_bytes * rows_;
      least_rows = std::max(
          least_rows, ceil_div(calls_[index].kernel.least_tile_rows, calls_[index].rows_each));
    });
    parts_ = std::min(rows_, machine_.pool.parts_for(touched));
    // Each part clears its own totals, and they are all added up.
    constexpr int64_t kLargeTotals = 256 << 10;
    if (part_bytes_ > kLargeTotals) parts_ = std::min<int64_t>(parts_, machine_.pool.threads());
    tile_rows_ = std::max(least_rows, kTileBytes / widest);
    tile_rows_ = std::min(rows_, tile_rows_ > 2 ? round_up(tile_rows_, 4) : tile_rows_);
    if (!calls_[0].kernel.one_tile_each) return;
    parts_ = std::min<int64_t>(parts_, machine_.pool.threads());
    tile_rows_ = (rows_ + parts_ - 1) / parts_;
  }

  void place_tiles() {
    std::map<int, size_t> buffer_of;
    std::vector<Lifetime> buffers;
    int64_t kernel_floats = 0;
    for_each_operand([&](const Operand& operand, int index) {
      const BoundKernel& kernel = calls_[index].kernel;
      kernel_floats =
          std::max(kernel_floats, kernel.scratch_floats + kernel.scratch_floats_per_row *
                                                              tile_rows_ * calls_[index].rows_each);
      if (operand.place != DataCursor::kTile) return;
      const auto [at, is_new] = buffer_of.try_emplace(operand.storage, buffers.size());
      if (is_new) buffers.push_back({operand.row_bytes * tile_rows_, index, index});
      buffers[at->second].last = index;
    });
    const MemoryPlan plan = plan_memory(buffers);
    for_each_operand([&](Operand& operand, int /*index*/) {
      if (operand.place == DataCursor::kTile)
        operand.offset = plan.offsets[buffer_of[operand.storage]];
    });
    tile_bytes_ = plan.bytes;
    thread_bytes_ = round_up(tile_bytes_ + kernel_floats * kFloatBytes, kCacheLine);
  }

  void run_part(const Frame& frame, int64_t part, char* tiles, char* partials) const {
    std::memset(partials, 0, part_bytes_);
    const int64_t end = part_start(rows_, part + 1, parts_);
    for (int64_t row = part_start(rows_, part, parts_); row < end; row += tile_rows_) {
      const auto address = [&](const Operand& operand) {
        if (operand.place == DataCursor::kTile) return tiles + operand.offset;
        if (operand.place == DataCursor::kPartial) return partials + operand.offset;
        return frame.addresses[operand.storage] + row * operand.row_bytes;
      };
      for (const Call& call : calls_) {
        Tile tile{{},
                  {},
                  row * call.rows_each,
                  std::min(tile_rows_, end - row) * call.rows_each,
                  reinterpret_cast<float*>(tiles + tile_bytes_)};
        std::ranges::transform(call.inputs, tile.inputs, address);
        std::ranges::transform(call.outputs, tile.outputs, address);
        call.kernel.run(tile, frame.feed);
      }
    }
  }

  const Machine& machine_;
  int64_t rows_;
  int64_t parts_ = 1;
  int64_t tile_rows_ = 1;
  int64_t tile_bytes_ = 0;
  int64_t thread_bytes_ = 0;
  int64_t part_bytes_ = 0;
  std::vector<Call> calls_;
  std::vector<Total> totals_;
};

}  // namespace

std::unique_ptr<Step> make_tiled_step(const Machine& machine, const Graph& graph,
                                      const Stage& stage, const std::vector<bool>& tile_only) {
  return std::make_unique<TiledStep>(machine, graph, stage, tile_only);
}

}  // namespace clickmill::cpu
