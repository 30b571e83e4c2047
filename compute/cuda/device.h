// All that the back end asks of CUDA. gpu.cu implements it, in a module of its own, and the tests
// have a stand-in that runs on the host. It needs only the standard library, so that nvcc alone can
// build the module.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "compute/cuda/launch.h"

namespace clickmill::cuda {

// One GPU, for one thread. A stream does its work in order, and later than it is asked to. Failures
// are std::runtime_error. Memory and recordings must not outlive the device, nor end while in use.
class Device {
 public:
  // Steps take the first streams in turn. Merges have their own, so that no step waits for a copy
  // of the tower.
  static constexpr int kStepStreams = 2;
  static constexpr int kMergeStream = 2;
  static constexpr int kStreams = 3;

  using Memory = std::shared_ptr<char>;
  using Recording = std::shared_ptr<void>;  // A CUDA graph, ready to be launched again and again.

  virtual ~Device() = default;

  virtual std::string name() const = 0;
  // Whether it has bf16 and TF32 products.
  virtual bool has_bfloat() const = 0;
  virtual int64_t free_bytes() const = 0;

  // Null if the device has no room.
  virtual Memory allocate(int64_t bytes) = 0;
  // Host memory that copies can use while the host does something else.
  virtual Memory allocate_pinned(int64_t bytes) = 0;

  virtual void upload(int stream, void* to, const void* from, int64_t bytes) = 0;
  virtual void download(int stream, void* to, const void* from, int64_t bytes) = 0;

  virtual Recording record(std::span<const Launch> launches) = 0;
  // It starts after the one that was played before it, on whichever stream.
  virtual void play(int stream, const Recording& recording) = 0;

  virtual void wait(int stream) = 0;
  // Whether wait() would return at once.
  virtual bool is_idle(int stream) = 0;
};

// What a module exports, under the name kModuleSymbol.
struct Module {
  // Launches cross as bytes, so both sides must be of one build.
  const char* version;
  size_t launch_bytes;
  size_t functions;

  // The UUID of each GPU that this process may use. Throws if there is none, and says why.
  std::vector<std::string> (*list_gpus)();
  // By its position in that list.
  std::unique_ptr<Device> (*open)(int gpu);
};

inline constexpr const char* kModuleSymbol = "kClickmillCuda";

constexpr Module module_of(decltype(Module::list_gpus) list_gpus, decltype(Module::open) open) {
  return {CLICKMILL_VERSION, sizeof(Launch), std::variant_size_v<fn::Function>, list_gpus, open};
}

}  // namespace clickmill::cuda
