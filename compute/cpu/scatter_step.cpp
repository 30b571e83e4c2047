#include <algorithm>

#include "compute/cpu/step.h"

namespace clickmill::cpu {
namespace {

// No two fields share a key, so threads take whole fields and need no atomics.
class ScatterStep : public Step {
 public:
  ScatterStep(const Machine& machine, Node node) : machine_(machine), node_(std::move(node)) {}

  void run(const Frame& frame) override {
    const Shape& dy = node_.inputs[0].shape;
    const FieldSizes sizes{dy[0], dy[1], dy[2]};
    const int64_t parts =
        std::min(sizes.fields, machine_.pool.parts_for(size_of(dy) * bytes_of_one(DType::kFloat)));
    machine_.pool.run(parts, [&](int64_t part, int /*thread*/) {
      Tile tile{};
      std::ranges::transform(node_.inputs, tile.inputs,
                             [&](const View& view) { return frame.addresses[view.storage]; });
      tile.outputs[0] = frame.addresses[node_.outputs[0].storage];
      tile.first_row = part_start(sizes.fields, part, parts);
      tile.rows = part_start(sizes.fields, part + 1, parts) - tile.first_row;
      machine_.kernels->scatter(sizes, tile);
    });
  }

 private:
  const Machine& machine_;
  Node node_;
};

}  // namespace

std::unique_ptr<Step> make_scatter_step(const Machine& machine, const Node& node) {
  return std::make_unique<ScatterStep>(machine, node);
}

}  // namespace clickmill::cpu
