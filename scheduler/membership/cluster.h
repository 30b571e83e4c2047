#pragma once

#include <functional>

#include "base/os/file.h"
#include "scheduler/membership/members.h"

namespace clickmill {

// The members, as one model that they hold between them. Each call returns when all have finished.
class Cluster {
 public:
  // Waits for the job's members, and sets them up. It borrows the members and the job.
  Cluster(Members& members, const pb::Job& job, pb::WorkerSetup setup, bool after_rollback);

  // Takes in the workers that have arrived since, and lets go of those that asked to leave. Waits
  // if none is left.
  void regroup();
  bool wants_regrouping() const;
  bool all_leaving() const;

  // Writes a draft, and returns a manifest with only that filled in.
  // It adds the rows that were evicted since the last.
  pb::Manifest save(uint64_t& evicted);
  uint64_t least_table_memory() const { return least_memory_; }  // Of any server.
  void load(const pb::Manifest& manifest, bool only_scoring);
  // Returns a worker's answer, which says how much of the tower fitted.
  pb::Reply start_from(const Path& folder, const pb::Manifest& manifest);

  Members& members() { return members_; }
  int workers() const { return static_cast<int>(members_.of(pb::Hello::WORKER).size()); }
  void require_worker() const {
    if (workers() == 0) throw Rollback("no worker is left");
  }
  // What a worker says of its tower.
  const pb::Reply& tower() const { return tower_; }

 private:
  std::vector<pb::Reply> enlist_workers(bool late);
  void find_gpus(int first_new);
  void set_up_servers(size_t count);
  pb::Reply load_from(const Path& folder, const pb::Manifest& manifest, pb::Load how);

  Members& members_;
  const pb::Job& job_;
  pb::WorkerSetup setup_;
  pb::Reply tower_;
  uint64_t least_memory_ = UINT64_MAX;
  pb::Command connect_;
  bool merging_ = false;  // Then the servers have the tower, and no one worker is needed.
};

// Calls attempt(cluster) until it ends without a Rollback, each time with all members started
// afresh. `setbacks` counts those since the last checkpoint, and the job ends if there are too
// many.
void run_attempts(Members& members, RunLog& log, const pb::Job& job, const pb::WorkerSetup& setup,
                  int& rollbacks, const std::function<void(Cluster&)>& attempt);

}  // namespace clickmill
