#pragma once

#include <functional>

#include "base/os/file.h"
#include "scheduler/membership/members.h"

namespace clickmill {

// Runs setup, save and load on all workers and servers. Each call returns when all have finished.
class Cluster {
 public:
  // Waits for the job's members, and sets them up. It borrows the members and the job.
  Cluster(Members& members, const pb::Job& job, pb::WorkerSetup setup, bool after_rollback);

  // Adds the workers that have joined since the last call, and releases those that asked to leave.
  // If no worker is left, it waits for one.
  void regroup();
  bool wants_regrouping() const;
  bool all_leaving() const;

  // Has the servers ready their tables for an epoch that has not begun.
  void start_epoch(uint32_t epochs_done);
  void preset_rows(pb::PresetRows rows);

  // Writes a staged (not yet committed) checkpoint, and returns a manifest that describes only its
  // contents. Adds to `evicted` the rows that were evicted since the last save.
  pb::Manifest save(uint64_t& evicted);
  // The smallest table budget of any server.
  uint64_t least_table_memory() const { return least_memory_; }
  void load(const pb::Manifest& manifest, bool only_scoring);
  // Moves every weight half way to its value in a checkpoint of this job.
  void average_with(const pb::Manifest& manifest);
  // Warm-starts from another model. Returns a worker's reply, which says how many of the tower's
  // tensors could be loaded.
  pb::Reply start_from(const Path& folder, const pb::Manifest& manifest,
                       const std::vector<int>& source_fields);

  const pb::ModelSignature& signature() const { return setup_.signature(); }
  Members& members() { return members_; }
  int workers() const { return static_cast<int>(members_.of(pb::Hello::WORKER).size()); }
  void require_worker() const {
    if (workers() == 0) throw Rollback("no worker is left");
  }
  // A worker's reply to its setup, which describes the tower.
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
  // Whether workers merge their towers. The servers then hold the merged tower, so the job can lose
  // any worker.
  bool merging_ = false;
};

// Calls attempt(cluster) until it ends without a Rollback, restarting all members before each
// retry. `rollbacks` counts those since the last checkpoint, and the job fails if there are too
// many.
void run_attempts(Members& members, RunLog& log, const pb::Job& job, const pb::WorkerSetup& setup,
                  int& rollbacks, const std::function<void(Cluster&)>& attempt);

}  // namespace clickmill
