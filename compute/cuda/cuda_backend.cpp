#include "compute/cuda/cuda_backend.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "compute/cuda/fuser.h"
#include "compute/cuda/merge_buffer.h"
#include "compute/cuda/program.h"

namespace clickmill::cuda {
namespace {

bool uses_bfloat(const Device& device, ComputeSettings::Precision precision) {
  using Precision = ComputeSettings::Precision;
  if (precision == Precision::kAuto) return device.has_bfloat();
  if (precision == Precision::kFp32) return false;
  if (precision == Precision::kBf16 && device.has_bfloat()) return true;
  throw bad_input("the {} has no products of this compute.precision; use auto or fp32",
                  device.name());
}

class CudaBackend : public Backend {
 public:
  CudaBackend(std::unique_ptr<Device> device, const Parameters& parameters,
              ComputeSettings::Precision precision)
      : device_(std::move(device)),
        bfloat_(uses_bfloat(*device_, precision)),
        machine_{*device_, parameters, {}, bfloat_} {
    const int size = checked_size(parameters.arena_size());
    const Graph none;
    Schedule clear(none, 0, nullptr);
    for (Device::Memory& arena : arenas_) {
      arena = allocate_or_refuse(*device_, size * int64_t{sizeof(float)});
      clear.add({size}, filling(reinterpret_cast<float*>(arena.get()), 0));
      clear.end_stage();
    }
    const Device::Recording clearing = device_->record(clear.launches());
    device_->play(0, clearing);
    device_->wait(0);
    machine_.arenas = {nullptr,
                       at(Arena::kWeights),
                       at(Arena::kGradients),
                       at(Arena::kAdamMeans),
                       at(Arena::kAdamSquares),
                       checked_size(parameters.trained_size()),
                       size};
  }

  std::unique_ptr<Program> compile(Graph graph) override {
    if (bfloat_) lower_precision(graph);
    const bool trains = std::ranges::count(graph.storages, Home::kGradient, &Storage::home) > 0;
    return std::make_unique<CudaProgram>(machine_, std::move(graph), trains);
  }

  int steps_at_once() const override { return Device::kStepStreams; }

  void start(Program& program, const Feed& feed, const std::optional<fn::Update>& step) override {
    auto& own = static_cast<CudaProgram&>(program);
    own.start(feed, step);
    if (step && !own.updates()) update(*step);
  }

  void finish(Program& program) override { static_cast<CudaProgram&>(program).finish(); }

  void update(const fn::Update& step) override {
    if (!update_alone_) update_alone_.emplace(machine_, Graph(), true);
    update_alone_->start({}, step);
    update_alone_->finish();
  }

  void read(Arena arena, int64_t offset, std::span<float> values) const override {
    machine_.wait();
    device_->download(0, values.data(), at(arena) + offset, std::ssize(std::as_bytes(values)));
    device_->wait(0);
  }

  void write(Arena arena, int64_t offset, std::span<const float> values) override {
    machine_.wait();
    device_->upload(0, at(arena) + offset, values.data(), std::ssize(std::as_bytes(values)));
    device_->wait(0);
  }

  std::unique_ptr<MergeBuffer> make_merge_buffer() override {
    return std::make_unique<CudaMergeBuffer>(machine_);
  }

 private:
  float* at(Arena arena) const {
    return reinterpret_cast<float*>(arenas_[static_cast<int>(arena)].get());
  }

  std::unique_ptr<Device> device_;
  bool bfloat_;
  Machine machine_;
  std::array<Device::Memory, kArenas> arenas_;
  std::optional<CudaProgram> update_alone_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(std::unique_ptr<Device> device, const Parameters& parameters,
                                      ComputeSettings::Precision precision) {
  return std::make_unique<CudaBackend>(std::move(device), parameters, precision);
}

}  // namespace clickmill::cuda
