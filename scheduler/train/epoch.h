#pragma once

#include <functional>

#include "scheduler/dispatch/chunk_tracker.h"
#include "scheduler/dispatch/dataset.h"
#include "scheduler/dispatch/slow_start.h"
#include "scheduler/membership/cluster.h"

namespace clickmill {

// One pass of training, in rounds. A round ends with nothing in flight, so between two the cluster
// can be saved, and workers can join or leave.
class Epoch {
 public:
  // Continues from the data cursor in `trainer_state`, and keeps that state up to date. It borrows
  // `cluster`, `rows`, `trainer_state` and `log`.
  Epoch(Cluster& cluster, const Dataset& rows, uint64_t seed, const SlowStart& slow_start,
        pb::TrainerState& trainer_state, RunLog& log);

  bool finished() { return tracker_.finished(); }
  // Trains until the epoch ends, the members change, or `should_pause` says so.
  void run_round(const std::function<bool()>& should_pause);

 private:
  std::optional<pb::Assignment> assign_to(const Member& worker, int seniority);
  void take_progress(const Member& worker, const pb::Progress& progress);

  Cluster& cluster_;
  const Dataset& rows_;
  SlowStart slow_start_;
  pb::TrainerState& state_;
  RunLog& log_;
  ChunkTracker tracker_;
  bool pausing_ = false;
};

}  // namespace clickmill
