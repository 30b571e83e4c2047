// Decides which MPI rank runs each role. `hosts` has the host name of each rank.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "launch/world.h"

namespace clickmill {

// Which rank runs each of `count` roles: one on each host in turn, then on each host's next rank.
std::vector<int> place_roles(const std::vector<std::string>& hosts, int count);

// Which rank runs each worker, given the GPUs that each rank can see. Each GPU in turn gets a
// worker, on a rank that sees it. Without a `count`, there is one worker for each GPU. In a `mixed`
// job, the workers beyond that run on CPUs, on the ranks that have the fewest workers.
std::vector<int> place_gpu_workers(const std::vector<std::string>& hosts,
                                   const std::vector<pb::Gpus>& gpus, std::optional<int> count,
                                   bool mixed);

// Of the roles placed on `ranks`: how many run on this rank's host, and how many share this rank's
// CPUs.
int on_this_host(const World& world, const std::vector<int>& ranks);
int sharing_cpus(const World& world, const std::vector<int>& ranks);

}  // namespace clickmill
