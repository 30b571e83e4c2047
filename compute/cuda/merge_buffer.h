#pragma once

#include <vector>

#include "compute/cuda/program.h"

namespace clickmill::cuda {

// Recordings run in the order in which they are played, so each half of a merge falls between two
// steps. It borrows the machine.
class CudaMergeBuffer : public MergeBuffer {
 public:
  explicit CudaMergeBuffer(const Machine& machine)
      : machine_(machine),
        bytes_(machine.arenas.size * int64_t{sizeof(float)}),
        base_(allocate_or_refuse(machine.device, bytes_)),
        on_device_(allocate_or_refuse(machine.device, bytes_)),
        on_host_(machine.device.allocate_pinned(bytes_)),
        take_(record<fn::TakeChange>()),
        adopt_(record<fn::AdoptMerged>()) {}
  ~CudaMergeBuffer() override { machine_.wait_quietly(); }

  void take_change() override {
    machine_.device.play(kStream, take_);
    machine_.device.download(kStream, on_host_.get(), on_device_.get(), bytes_);
  }

  bool is_ready() override { return machine_.device.is_idle(kStream); }

  std::span<float> values() override {
    machine_.device.wait(kStream);
    return {floats_of(on_host_), static_cast<size_t>(machine_.arenas.size)};
  }

  void give_merged() override {
    machine_.device.upload(kStream, on_device_.get(), on_host_.get(), bytes_);
  }

  void adopt_merged() override { machine_.device.play(kStream, adopt_); }

 private:
  static constexpr int kStream = Device::kMergeStream;

  static float* floats_of(const Device::Memory& memory) {
    return reinterpret_cast<float*>(memory.get());
  }

  template <class Half>
  Device::Recording record() const {
    const UpdateKernel& arenas = machine_.arenas;
    const Launch half = MergeKernel<Half>{arenas.weights, floats_of(base_), floats_of(on_device_),
                                          arenas.trained_size, arenas.size};
    return machine_.device.record({&half, 1});
  }

  const Machine& machine_;
  int64_t bytes_;
  Device::Memory base_;
  Device::Memory on_device_;
  Device::Memory on_host_;
  Device::Recording take_;
  Device::Recording adopt_;
};

}  // namespace clickmill::cuda
