#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/hash.h"
#include "base/settings/settings.h"
#include "compute/graph.h"
#include "compute/updates.h"

namespace clickmill {

// An arena is one of a tower's flat fp32 arrays. They are all laid out by its Parameters.
enum class Arena : uint8_t { kWeights, kGradients, kAdamMeans, kAdamSquares };
inline constexpr int kArenas = 4;

// All that changes from one run of a program to the next, apart from the arenas. The caller owns
// the buffers, and sizes those whose length varies.
struct Feed {
  std::vector<std::span<const std::byte>> inputs;  // By slot.
  std::vector<std::span<float>> outputs;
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

// Carries a tower's changes to the host, and the merged tower back, between two steps. A GPU does
// the arithmetic itself, and makes one copy each way while it trains. It must not outlive its back
// end.
class MergeBuffer {
 public:
  virtual ~MergeBuffer() = default;

  // Starts to fill values(), which is laid out as an arena, with each weight's change since the
  // last call. Running statistics are given as they are. The first call only marks the start.
  virtual void take_change() = 0;
  // Whether the last copy has ended, so that the next call will not hold anything up.
  virtual bool is_ready() = 0;
  // Any thread may use the span, until the next call.
  virtual std::span<float> values() = 0;
  // Starts to copy values(), which now holds the merged tower, back to the device.
  virtual void give_merged() = 0;
  // The weights become that tower, plus their change since take_change(). The statistics stay.
  virtual void adopt_merged() = 0;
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
  virtual std::unique_ptr<MergeBuffer> make_merge_buffer() = 0;

  // A run and then any update, in two halves, between which a GPU works and the caller is free.
  // start() is done with the inputs when it returns. finish() ends the program's oldest step, whose
  // outputs are then written. read() and write() come after every step that has started.
  virtual void start(Program& program, const Feed& feed, const std::optional<fn::Update>& step) {
    program.run(feed);
    if (step) update(*step);
  }
  virtual void finish(Program& /*program*/) {}
  // How many steps may have started and not finished.
  virtual int steps_at_once() const { return 1; }
};

struct ComputeSettings {
  enum class Device { kCpu, kCuda };
  enum class Precision { kAuto, kFp32, kBf16, kInt16, kInt8 };

  Device device = Device::kCpu;
  Precision precision = Precision::kAuto;
  bool mixed = false;

  void declare(Settings& settings) {
    settings.add_choice(
        "compute.device", device, {"cpu", "cuda"},
        "Where the towers run. With `cuda`, each worker takes the least used GPU that it can see.");
    settings.add("compute.mixed", mixed,
                 "With `cuda`, a worker that would not have a GPU to itself runs on the CPU.");
    settings.add_choice(
        "compute.precision", precision, {"auto", "fp32", "bf16", "int16", "int8"},
        "The operands of large matrix products. `int8` is int16, with bytes for the gradients on a "
        "CPU with AVX-512 VNNI. `auto` is bf16 on a GPU or a CPU with a matrix "
        "unit, int8 on other x86 CPUs where that is faster, and otherwise fp32.");
    settings.mark_section("compute", kOfOneRun);
  }
};

// `parameters` must be complete: build every graph first. With `cuda`, `gpu` is a position in
// list_gpus(), and wraps round.
std::unique_ptr<Backend> make_backend(const ComputeSettings& settings, const Parameters& parameters,
                                      int threads, int gpu);

// The UUID of each GPU that this process may use. Throws if there is none, and says why.
std::vector<std::string> list_gpus();

// Turns a plain step into Adam's step number `step`, counted from 1.
fn::Update as_adam_step(fn::Update plain, int64_t step);

}  // namespace clickmill
