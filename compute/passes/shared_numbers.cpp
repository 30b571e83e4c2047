#include "compute/passes/shared_numbers.h"

#include "compute/passes/passes.h"

namespace clickmill {
namespace {

using Flags = std::vector<bool>;

// Gives the flags of a node's result, from those of its inputs.
class SharedResult {
 public:
  SharedResult(const Node& node, const std::vector<Flags>& shared, const Flags& of_weights,
               int64_t batch)
      : node_(node),
        shared_(shared),
        of_weights_(of_weights),
        in_(node.inputs[0].shape),
        out_(node.outputs[0].shape),
        flags_(shared[node.inputs[0].storage]),
        width_(size_of(out_) / batch) {}

  Flags operator()(const op::Map& /*op*/) const {
    Flags result(width_, true);
    for (const auto& [storage, shape] : node_.inputs) {
      if (of_weights_[storage]) continue;
      if (shared_[storage].empty() || shape.size() != out_.size() || shape[0] != out_[0]) return {};
      for (int64_t i = 0; i < width_; ++i)
        result[i] = result[i] && shared_[storage][broadcast_source(i, out_, shape)];
    }
    return result;
  }
  Flags operator()(const op::IndexSelect& select) const {
    return taken([&](int64_t i) { return i / out_[1] * in_[1] + select.columns[i % out_[1]]; });
  }
  Flags operator()(const op::Transpose& /*op*/) const {
    const int64_t size = in_[1] * in_[2];
    return taken(
        [&](int64_t i) { return i / size * size + i % in_[1] * in_[2] + i % size / in_[1]; });
  }
  Flags operator()(const op::IndexAdd& add) const {
    // Where nothing is added the result is 0, so even an input with no flags shares something.
    Flags result(width_, true);
    for (int64_t i = 0; i < width_ / out_[1] * in_[1]; ++i) {
      if (flags_.empty() || !flags_[i])
        result[i / in_[1] * out_[1] + add.columns[i % in_[1]]] = false;
    }
    return result;
  }
  Flags operator()(const op::Sum& sum) const { return reduced(sum.axis); }
  Flags operator()(const op::Max& max) const { return reduced(max.axis); }
  Flags operator()(const op::MatMul& /*op*/) const { return projected(); }
  Flags operator()(const op::FieldMatMul& /*op*/) const { return projected(); }
  Flags operator()(const auto& /*op*/) const { return {}; }

 private:
  // Each number of the result reads `count` of the first input: those from first(i) on, `step`
  // apart.
  Flags taken(const auto& first, int64_t count = 1, int64_t step = 1) const {
    if (flags_.empty()) return {};
    Flags result(width_);
    for (int64_t i = 0; i < width_; ++i) {
      int64_t read = 0;
      while (read < count && flags_[first(i) + read * step]) ++read;
      result[i] = read == count;
    }
    return result;
  }
  Flags reduced(int axis) const {
    const int64_t inner = size_of(in_, axis + 1);
    return taken([&](int64_t i) { return i / inner * inner * in_[axis] + i % inner; }, in_[axis],
                 inner);
  }
  Flags projected() const {
    if (!of_weights_[node_.inputs[1].storage]) return {};
    return taken([&](int64_t i) { return i / out_.back() * in_.back(); }, in_.back());
  }

  const Node& node_;
  const std::vector<Flags>& shared_;
  const Flags& of_weights_;
  const Shape& in_;
  const Shape& out_;
  const Flags& flags_;  // Of the first input.
  int64_t width_;       // Of a batch row of the result.
};

}  // namespace

int64_t broadcast_source(int64_t place, const Shape& to, const Shape& from) {
  int64_t source = 0;
  int64_t stride = 1;
  for (size_t back = 1; back <= from.size(); ++back) {
    const int64_t extent = from[from.size() - back];
    source += place % extent * stride;
    place /= to[to.size() - back];
    stride *= extent;
  }
  return source;
}

std::vector<Flags> find_shared_numbers(const Graph& graph,
                                       const std::map<int, Flags>& shared_fields) {
  const int64_t batch = batch_of(graph);
  const Flags of_weights = made_of_weights(graph);
  std::vector<Flags> shared(graph.storages.size());
  for (const Node& node : graph.nodes) {
    const auto& [made, shape] = node.outputs[0];
    if (is_any<op::Gather>(node)) {
      for (const bool field : shared_fields.at(graph.storages[node.inputs[1].storage].slot))
        shared[made].insert(shared[made].end(), shape[2], field);
    } else if (!of_weights[made] && shape[0] > 0 && shape[0] % batch == 0 && !node.inputs.empty()) {
      shared[made] = std::visit(SharedResult(node, shared, of_weights, batch), node.op);
    }
  }
  return shared;
}

}  // namespace clickmill
