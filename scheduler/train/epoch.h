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
  // It carries on from the standing's place, and keeps the standing up to date. It borrows all.
  Epoch(Cluster& cluster, const Log& rows, uint64_t seed, const SlowStart& slow_start,
        pb::Standing& standing, RunLog& log);

  bool finished() { return ledger_.finished(); }
  // Trains until the epoch ends, the members change, or `should_pause` says so.
  void run_round(const std::function<bool()>& should_pause);

 private:
  std::optional<pb::Deal> deal_to(const Member& worker, int place);
  void take_progress(const Member& worker, const pb::Progress& progress);

  Cluster& cluster_;
  const Log& rows_;
  SlowStart slow_start_;
  pb::Standing& standing_;
  RunLog& log_;
  Ledger ledger_;
  bool pausing_ = false;
};

}  // namespace clickmill
