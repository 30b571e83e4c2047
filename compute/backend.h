#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "compute/graph.h"
#include "compute/updates.h"
#include "core/base/hash.h"
#include "core/base/settings.h"

namespace clickmill {

// The flat fp32 arrays of a tower, all laid out by its Parameters.
enum class Arena : uint8_t { kWeights, kGradients, kAdamMeans, kAdamSquares };
inline constexpr int kArenas = 4;

// All that changes from one run of a program to the next, apart from the arenas. The caller owns
// the buffers, and sizes those whose length varies.
struct Feed {
  std::vector<const void*> inputs;
  std::vector<float*> outputs;
  uint64_t seed = 0;
  int64_t step = 0;

  uint64_t random_key(int stream) const { return hash_of(seed, step, stream); }
};

// A graph made ready to run, with all of its memory. It must not outlive its back end.
class Program {
 public:
  virtual ~Program() = default;
  virtual void run(const Feed& feed) = 0;
};

// A device that holds one tower. It and its programs belong to the thread that made it.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::unique_ptr<Program> compile(Graph graph) = 0;
  // Moves the weights by the gradients that the last program left.
  virtual void update(const fn::Update& step) = 0;
  virtual void read(Arena arena, int64_t offset, std::span<float> values) const = 0;
  virtual void write(Arena arena, int64_t offset, std::span<const float> values) = 0;
};

struct ComputeSettings {
  enum class Device { kCpu, kCuda };
  enum class Precision { kAuto, kFp32, kBf16, kInt16 };

  Device device = Device::kCpu;
  Precision precision = Precision::kAuto;

  void declare(Settings& settings) {
    settings.add_choice("compute.device", device, {"cpu", "cuda"},
                        "Where the towers run. This version has no CUDA back end.");
    settings.add_choice(
        "compute.precision", precision, {"auto", "fp32", "bf16", "int16"},
        "The operands of large matrix products. `auto` is the fastest that the chip has: bf16 with "
        "a matrix unit, otherwise int16 on x86, and fp32 on Arm.");
  }
};

// `parameters` must be complete: build every graph first.
std::unique_ptr<Backend> make_backend(const ComputeSettings& settings, const Parameters& parameters,
                                      int threads);

// Turns a plain step into Adam's step number `step`, counted from 1.
fn::Update as_adam_step(fn::Update plain, int64_t step);

}  // namespace clickmill
