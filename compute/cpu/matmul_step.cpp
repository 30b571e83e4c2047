// Every call to oneDNN is here, since its API differs between versions 2 and 3.

#include <algorithm>
#include <array>

#include <oneapi/dnnl/dnnl.hpp>

#include "compute/cpu/step.h"

namespace clickmill::cpu {
namespace {

// Layouts are plain: a blocked one would have to be made again after every update.
dnnl::memory::desc describe(const Shape& shape, bool transposed, bool bfloat) {
  using Dims = dnnl::memory::dims;
  const auto type = bfloat ? dnnl::memory::data_type::bf16 : dnnl::memory::data_type::f32;
  if (transposed) return {Dims{shape[1], shape[0]}, type, dnnl::memory::format_tag::ba};
  return {Dims{shape[0], shape[1]}, type, dnnl::memory::format_tag::ab};
}

class MatMulStep : public Step {
 public:
  MatMulStep(const Graph& graph, const Node& node)
      : operands_{node.inputs[0], node.inputs[1], node.outputs[0]} {
    const bool narrow = graph.storages[operands_[0].storage].type == DType::kBfloat;
    widen_ = narrow && !has_native_bfloat();
    const auto& product = std::get<op::MatMul>(node.op);
    const auto a = describe(operands_[0].shape, product.transpose_a, narrow && !widen_);
    const auto b = describe(operands_[1].shape, product.transpose_b, narrow && !widen_);
    const auto c = describe(operands_[2].shape, false, false);

    dnnl::primitive_attr attributes;
    attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
#if DNNL_VERSION_MAJOR >= 3
    const dnnl::matmul::primitive_desc plan(engine_, a, b, c, attributes);
#else
    const dnnl::matmul::primitive_desc plan(dnnl::matmul::desc(a, b, c), attributes, engine_);
#endif
    primitive_ = dnnl::matmul(plan);
    own_scratch_ = round_up(static_cast<int64_t>(plan.scratchpad_desc().get_size()), 64);
    const std::array layouts = {a, b, c, plan.scratchpad_desc()};
    const std::array roles = {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST, DNNL_ARG_SCRATCHPAD};
    for (size_t i = 0; i < roles.size(); ++i) {
      memories_[i] = dnnl::memory(layouts[i], engine_, DNNL_MEMORY_NONE);
      arguments_[i] = {roles[i], memories_[i].get()};
    }
  }

  Threads threads() const override { return Threads::kOneDnn; }
  int64_t scratch_bytes() const override {
    const int64_t floats = size_of(operands_[0].shape) + size_of(operands_[1].shape);
    return own_scratch_ + (widen_ ? floats * bytes_of_one(DType::kFloat) : 0);
  }

  void run(const Frame& frame) override {
    auto* spare = reinterpret_cast<float*>(frame.scratch + own_scratch_);
    for (size_t i = 0; i < operands_.size(); ++i) {
      void* address = frame.addresses[operands_[i].storage];
      if (widen_ && i < 2) {
        const auto* narrow = static_cast<const uint16_t*>(std::exchange(address, spare));
        spare = std::transform(narrow, narrow + size_of(operands_[i].shape), spare,
                               [](uint16_t half) { return fn::from_bfloat(half); });
      }
      memories_[i].set_data_handle(address);
    }
    if (own_scratch_ > 0) memories_[3].set_data_handle(frame.scratch);
    dnnl::error::wrap_c_api(dnnl_primitive_execute(primitive_.get(), stream_.get(),
                                                   own_scratch_ > 0 ? 4 : 3, arguments_.data()),
                            "a matrix product failed");
    stream_.wait();
  }

 private:
  std::array<View, 3> operands_;
  bool widen_;  // bf16 was asked for on a CPU without it: the same rounding, without the speed.
  int64_t own_scratch_;
  dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream_{engine_};
  dnnl::matmul primitive_;
  std::array<dnnl::memory, 4> memories_;
  std::array<dnnl_exec_arg_t, 4> arguments_{};
};

bool has_instructions(dnnl::cpu_isa wanted) {
  const auto bits = static_cast<unsigned>(wanted);
  return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & bits) == bits;
}

}  // namespace

bool has_native_bfloat() { return has_instructions(dnnl::cpu_isa::avx512_core_bf16); }

bool has_matrix_unit() { return has_instructions(dnnl::cpu_isa::avx512_core_amx); }

std::unique_ptr<Step> make_matmul_step(const Graph& graph, const Node& node) {
  return std::make_unique<MatMulStep>(graph, node);
}

}  // namespace clickmill::cpu
