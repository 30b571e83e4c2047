#pragma once

#include <memory>
#include <vector>

#include "base/os/pages.h"
#include "compute/cpu/step.h"

namespace clickmill::cpu {

// A graph compiled for the CPU: a list of steps over one block of memory, all planned before the
// first run.
class CpuProgram : public Program {
 public:
  // `weights` and `gradients` are the arenas that `parameters` lays out.
  CpuProgram(const Machine& machine, Graph graph, const Parameters& parameters, float* weights,
             float* gradients);

  void run(const Feed& feed) override;

 private:
  void make_room_for(const Feed& feed);

  const Machine& machine_;
  Step::Threads threads_ = Step::Threads::kOne;
  std::vector<Storage> storages_;
  std::vector<char*> addresses_;
  std::vector<std::unique_ptr<Step>> steps_;
  // The first steps of scoring read only the weights, and run again only once those change.
  size_t weight_steps_ = 0;
  int64_t weights_version_ = -1;
  Pages memory_;
  Pages scratch_;
  // Temporaries whose length varies lie apart, by storage, with room for `capacity_` rows.
  std::vector<std::pair<size_t, Pages>> varying_;
  int64_t capacity_ = 0;
};

}  // namespace clickmill::cpu
