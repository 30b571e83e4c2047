#pragma once

#include <string>
#include <vector>

#include "apps/cli/results.h"
#include "apps/commands/train.h"

namespace clickmill {

// One model at one point of the grid.
struct Candidate {
  std::vector<std::string> assignments;  // KEY=VALUE, one for each axis of the grid.
  JobSettings settings;
  std::vector<Json> runs;  // What `train --json` gives, for each seed that has finished.
};

// Every model at every point of the grid, whose axes are "KEY=A,B,C". Throws if any candidate is
// invalid, so that a mistake shows before the first run.
std::vector<Candidate> list_candidates(const JobSettings& base,
                                       const std::vector<std::string>& models,
                                       const std::vector<std::string>& grid);

// The folder of training runs that `compare` or `tune` makes. A run is identified by its settings
// and its files, so a finished run is reused unless one of those has changed.
class Study {
 public:
  Study(World& world, const Interrupts& interrupts, Path folder)
      : world_(world), interrupts_(interrupts), folder_(std::move(folder)) {}

  Json run(JobSettings settings);

 private:
  World& world_;
  const Interrupts& interrupts_;
  Path folder_;
};

}  // namespace clickmill
