#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "compute/backend.h"
#include "compute/cpu/kernels.h"
#include "compute/cpu/thread_pool.h"
#include "compute/passes/passes.h"

namespace clickmill::cpu {

// What steps are made with.
struct Machine {
  ThreadPool pool;
  const Kernels* kernels;
  bool fixed = false;           // Whether large products of floats are done on 16-bit integers.
  bool byte_gradients = false;  // And those of the backward pass on bytes.
  int64_t weights_version = 0;  // Changes when any weight does.
};

// What a step runs on.
struct Frame {
  const Feed& feed;
  const std::vector<char*>& addresses;  // By storage.
  char* scratch;                        // Step::scratch_bytes() of it.

  float* floats(const View& view) const {
    return reinterpret_cast<float*>(addresses[view.storage]);
  }
};

// One stage of a program, ready to run.
class Step {
 public:
  enum class Threads { kOne, kTeam, kOneDnn };

  virtual ~Step() = default;
  virtual Threads threads() const { return Threads::kOne; }
  virtual int64_t scratch_bytes() const { return 0; }
  virtual void run(const Frame& frame) = 0;
};

// `tile_only` marks the storages that only this stage touches. They never exist whole.
std::unique_ptr<Step> make_tiled_step(const Machine& machine, const Graph& graph,
                                      const Stage& stage, const std::vector<bool>& tile_only);
std::unique_ptr<Step> make_matmul_step(const Graph& graph, const Node& node);
std::unique_ptr<Step> make_fixed_step(const Machine& machine, const Graph& graph, const Node& node);
std::unique_ptr<Step> make_short_step(const Machine& machine, const Graph& graph, const Node& node);
std::unique_ptr<Step> make_scatter_step(const Machine& machine, const Node& node);

// Element by element and in order, so that the sums do not depend on the threads.
void sum_partials(const Machine& machine, const Lines& partials, float* sums);

// Whether this CPU multiplies bfloat faster than float.
bool has_native_bfloat();
// Whether it has a matrix unit for them, which no vector code can match.
bool has_matrix_unit();

}  // namespace clickmill::cpu
