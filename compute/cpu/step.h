#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "compute/backend.h"
#include "compute/cpu/kernels.h"
#include "compute/cpu/thread_pool.h"
#include "compute/passes/passes.h"

namespace clickmill::cpu {

// The threads, kernels and precision that all steps of one CPU back end share.
struct Machine {
  ThreadPool pool;
  const Kernels* kernels;
  bool integers = false;        // Whether large float products are computed in int16.
  bool byte_gradients = false;  // Whether the backward pass's products use int8.
  int64_t weights_version = 0;  // Changes when any weight does.
};

// The inputs and memory of one run of a step.
struct Frame {
  const Feed& feed;
  const std::vector<char*>& addresses;  // Indexed by storage id.
  char* scratch;                        // Step::scratch_bytes() long.

  float* floats(const View& view) const {
    return reinterpret_cast<float*>(addresses[view.storage]);
  }
};

// One stage of a program, ready to run.
class Step {
 public:
  enum class Threads { kOne, kPool, kOneDnn };

  virtual ~Step() = default;
  virtual Threads threads() const { return Threads::kOne; }
  virtual int64_t scratch_bytes() const { return 0; }
  virtual void run(const Frame& frame) = 0;
};

// `tile_only` marks the storages that only this stage touches. They exist a tile at a time, and are
// never allocated whole.
std::unique_ptr<Step> make_tiled_step(const Machine& machine, const Graph& graph,
                                      const Stage& stage, const std::vector<bool>& tile_only);
std::unique_ptr<Step> make_matmul_step(const Graph& graph, const Node& node);
std::unique_ptr<Step> make_integer_step(const Machine& machine, const Graph& graph,
                                        const Node& node);
std::unique_ptr<Step> make_short_step(const Machine& machine, const Graph& graph, const Node& node);
std::unique_ptr<Step> make_scatter_step(const Machine& machine, const Node& node);
std::unique_ptr<Step> make_list_step(const Machine& machine, const Node& node);

// Adds up the lines of `partials` element by element. The order is fixed, so the sums do not depend
// on thread scheduling.
void sum_partials(const Machine& machine, const Lines& partials, float* sums);

// Whether this CPU multiplies bfloat faster than float.
bool has_native_bfloat();
// Whether this CPU has a matrix unit for bfloat, which no SIMD code can match.
bool has_matrix_unit();

}  // namespace clickmill::cpu
