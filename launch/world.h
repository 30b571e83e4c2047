#pragma once

#include <functional>
#include <string>
#include <vector>

#include "proto/control.pb.h"

namespace clickmill {

// The supervisors of a job: the ranks under mpirun or srun, and otherwise this process alone, in
// which case MPI is not touched.
class World {
 public:
  explicit World(bool may_use_mpi = true);
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  // If no plan was shared, tells the other ranks that there is none.
  ~World();

  bool under_mpi() const { return under_mpi_; }
  int rank() const { return rank_; }
  const std::vector<std::string>& hosts() const { return hosts_; }  // One for each rank.
  // Whether the user gave this rank CPUs of its own.
  bool pinned() const { return pinned_; }

  // Throws if srun has started several tasks that each take themselves for the whole job.
  void require_one_job() const;

  // For rank 0, before share(): the GPUs that each rank can see.
  std::vector<pb::Gpus> gather_gpus();

  // Broadcasts rank 0's plan, and then finalizes MPI, because MPI's waits spin and it makes fork
  // unsafe. Rank 0 does not return before `meanwhile` has ended on every rank. `meanwhile` may
  // throw.
  void share(pb::Plan& plan, const std::function<void()>& meanwhile = nullptr);

 private:
  void broadcast(pb::Plan& plan);

  bool under_mpi_;
  bool shared_ = false;
  bool pinned_ = false;
  int rank_ = 0;
  std::vector<std::string> hosts_{""};
};

// Whether progress may redraw its line. A rank's streams look like a terminal even when they are
// not.
bool progress_on_terminal(const World& world);

}  // namespace clickmill
