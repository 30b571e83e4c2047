#pragma once

#include <optional>
#include <string>
#include <vector>

#include "launch/world.h"

namespace clickmill {

// Which rank runs each of `count` roles: one on each host in turn, then on each host's next rank.
std::vector<int> place_roles(const std::vector<std::string>& hosts, int count);

// Which rank runs each worker, given the GPUs that each rank can see. Each GPU in turn gets a
// worker, on a rank that sees it. Without a `count` that is done once. In a `mixed` job, workers
// beyond the GPUs are for CPUs, and go to the ranks that have the fewest.
std::vector<int> place_gpu_workers(const std::vector<std::string>& hosts,
                                   const std::vector<pb::Gpus>& gpus, std::optional<int> count,
                                   bool mixed);

// How many of the roles on these ranks run on this rank's host, and how many on its CPUs.
int on_this_host(const World& world, const std::vector<int>& ranks);
int sharing_cpus(const World& world, const std::vector<int>& ranks);

}  // namespace clickmill
