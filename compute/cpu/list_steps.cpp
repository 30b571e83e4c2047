// The steps whose tensors have a row for each item of the batch's lists, and so cannot be tiled.

#include <algorithm>
#include <cmath>

#include "base/bytes.h"
#include "base/os/pages.h"
#include "compute/cpu/step.h"

namespace clickmill::cpu {
namespace {

class ListStep : public Step {
 public:
  ListStep(const Machine& machine, Node node, int64_t rows)
      : machine_(machine), node_(std::move(node)), rows_(static_cast<int>(rows)) {}

  Threads threads() const override {
    return machine_.pool.threads() > 1 ? Threads::kPool : Threads::kOne;
  }

 protected:
  const int32_t* indices(const Frame& frame, int input) const {
    return reinterpret_cast<const int32_t*>(frame.addresses[node_.inputs[input].storage]);
  }

  int64_t parts() const {
    return std::min<int64_t>(rows_, machine_.pool.threads() > 1 ? 4 * machine_.pool.threads() : 1);
  }

  // Calls visit(row, part, thread) for each batch row.
  template <class Visit>
  void for_each_row(const Visit& visit) const {
    machine_.pool.run(parts(), [&](int64_t part, int thread) {
      for (int64_t row = part_start(rows_, part, parts());
           row < part_start(rows_, part + 1, parts()); ++row)
        visit(static_cast<int>(row), part, thread);
    });
  }

  const Machine& machine_;
  Node node_;
  int rows_;
};

class GatherItemsStep : public ListStep {
 public:
  using ListStep::ListStep;

  void run(const Frame& frame) override {
    const std::vector<int>& fields = std::get<op::GatherItems>(node_.op).fields;
    const FieldLists lists{indices(frame, 2), rows_, fields[0]};
    const int32_t* index = indices(frame, 1);
    const int64_t dim = node_.inputs[0].shape[1];
    const float* table = frame.floats(node_.inputs[0]);
    for_each_row([&](int row, int64_t /*part*/, int /*thread*/) {
      float* to = frame.floats(node_.outputs[0]) + lists.first(row) * dim * std::ssize(fields);
      for (int item = 0, count = lists.count(row); item < count; ++item) {
        for (const int field : fields) {
          const int at = lists.beside(row, item, field);
          at < 0 ? static_cast<void>(std::fill_n(to, dim, 0))
                 : copy_floats(to, table + index[at] * dim, dim);
          to += dim;
        }
      }
    });
  }
};

// On one thread, since any two items may have the same key.
class ScatterItemsStep : public ListStep {
 public:
  using ListStep::ListStep;

  void run(const Frame& frame) override {
    const std::vector<int>& fields = std::get<op::ScatterItems>(node_.op).lists.fields;
    const FieldLists lists{indices(frame, 4), rows_, fields[0]};
    const int32_t* index = indices(frame, 3);
    const int64_t dim = node_.inputs[0].shape[1];
    const int64_t keys = indices(frame, 2)[node_.inputs[2].shape[0] - 1];
    float* sums = frame.floats(node_.outputs[0]);
    std::copy_n(frame.floats(node_.inputs[0]), keys * dim, sums);
    const float* dy = frame.floats(node_.inputs[1]);
    for (int row = 0; row < rows_; ++row) {
      for (int item = 0, count = lists.count(row); item < count; ++item) {
        for (const int field : fields) {
          if (const int at = lists.beside(row, item, field); at >= 0)
            add_scaled_floats(sums + index[at] * dim, dy, dim, 1);
          dy += dim;
        }
      }
    }
  }
};

class AttentionStep : public ListStep {
 public:
  AttentionStep(const Machine& machine, const Node& node, int field)
      : ListStep(machine, node, node.inputs[2].shape[0]), field_(field) {}

  void run(const Frame& frame) override {
    const auto in = [&](int i) { return frame.floats(node_.inputs[i]); };
    const auto out = [&](int i) { return frame.floats(node_.outputs[i]); };
    const Shape& w = node_.inputs[4].shape;
    Attention a{{indices(frame, 1), rows_, field_},
                w[1],
                w[2],
                in(0),
                in(2),
                in(3),
                in(4),
                in(5),
                nullptr,
                out(0)};
    int longest = 0;
    for (int row = 0; row < rows_; ++row) longest = std::max(longest, a.lists.count(row));
    const int64_t each = round_up(a.scratch_floats(longest), kLine);
    if (const int64_t floats = each * machine_.pool.threads(); floats > scratch_floats_)
      scratch_ = Pages((scratch_floats_ = 2 * floats) * sizeof(float));
    float* scratch = scratch_.as<float>();
    if (std::ssize(ages_) < longest) {
      ages_.resize(2 * static_cast<size_t>(longest));
      for (size_t i = 0; i < ages_.size(); ++i)
        ages_[i] = std::log(static_cast<float>(ages_.size() - i));
    }
    a.ages = ages_.data() + ages_.size();

    if (std::holds_alternative<op::Attend>(node_.op)) {
      return for_each_row([&](int row, int64_t /*part*/, int thread) {
        machine_.kernels->attend(a, row, scratch + thread * each);
      });
    }
    a.dy = in(6);
    a.transposed_w = in(7);
    a.d_items = out(0);
    a.d_query = out(1);
    a.d_start = out(2);
    auto* sums = reinterpret_cast<float*>(frame.scratch);
    std::fill_n(sums, parts() * part_floats(), 0);
    for_each_row([&, stride = part_floats()](int row, int64_t part, int thread) {
      machine_.kernels->attend_gradient(a, row, scratch + thread * each, sums + part * stride);
    });
    sum_partials(machine_, {sums, parts(), size_of(w), part_floats(), 1}, out(3));
    sum_partials(machine_, {sums + size_of(w), parts(), a.units + 1, part_floats(), 1}, out(4));
  }

  int64_t scratch_bytes() const override {
    return parts() * part_floats() * int64_t{sizeof(float)};
  }

 private:
  static constexpr int64_t kLine = Parameters::kLineFloats;

  int64_t part_floats() const {
    return round_up(size_of(node_.inputs[4].shape) + size_of(node_.inputs[5].shape), kLine);
  }

  int field_;
  std::vector<float> ages_;
  Pages scratch_;  // These two grow with the longest list so far.
  int64_t scratch_floats_ = 0;
};

}  // namespace

std::unique_ptr<Step> make_list_step(const Machine& machine, const Node& node) {
  if (const auto* own = std::get_if<op::GatherItems>(&node.op))
    return std::make_unique<GatherItemsStep>(machine, node, own->rows);
  if (const auto* own = std::get_if<op::ScatterItems>(&node.op))
    return std::make_unique<ScatterItemsStep>(machine, node, own->lists.rows);
  if (const auto* own = std::get_if<op::Attend>(&node.op))
    return std::make_unique<AttentionStep>(machine, node, own->field);
  return std::make_unique<AttentionStep>(machine, node,
                                         std::get<op::AttendGradient>(node.op).field);
}

}  // namespace clickmill::cpu
