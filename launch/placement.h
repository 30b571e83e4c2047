#pragma once

#include <string>
#include <vector>

#include "launch/world.h"

namespace clickmill {

// Which rank runs each of `count` roles: one on each host in turn, then on each host's next rank.
std::vector<int> place_roles(const std::vector<std::string>& hosts, int count);

// A host's workers have seats 0, 1 and so on, across its ranks. These are the seats of those that
// `rank` runs, given the host of each rank and the rank of each worker.
std::vector<int> seats_of_rank(const std::vector<std::string>& hosts,
                               const std::vector<int>& workers, int rank);

// How many of the roles on these ranks run on this rank's host, and how many on its CPUs.
int on_this_host(const World& world, const std::vector<int>& ranks);
int sharing_cpus(const World& world, const std::vector<int>& ranks);

}  // namespace clickmill
