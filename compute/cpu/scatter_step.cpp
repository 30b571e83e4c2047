#include <algorithm>

#include "compute/cpu/step.h"

namespace clickmill::cpu {
namespace {

// A thread takes whole fields, with all those that share their rows, and so needs no atomics.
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
      const auto* starts = static_cast<const int32_t*>(tile.inputs[1]);
      const auto first_field = [&](int64_t of_part) {
        int64_t field = part_start(sizes.fields, of_part, parts);
        while (field < sizes.fields && starts[field] == starts[field + 1]) ++field;
        return field;
      };
      tile.first_row = first_field(part);
      tile.rows = first_field(part + 1) - tile.first_row;
      machine_.kernels->scatter(sizes, std::get<op::Scatter>(node_.op).summed.data(), tile);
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
