// How many workers a job has, and which GPU each of them takes.
#pragma once

#include <string>
#include <vector>

#include "launch/cluster_settings.h"
#include "proto/control.pb.h"

namespace clickmill {

// For a job on GPUs, changes what the settings leave open: each host gets a worker for each GPU
// that this one has, and the servers get more threads. Throws if this host has no GPU.
void adapt_to_gpus(pb::Plan& plan, const pb::Job& job, const ClusterSettings& settings, int hosts);

// A host's workers have seats 0, 1 and so on, across its ranks. These are the seats of those that
// `rank` runs, given the host of each rank and the rank of each worker.
std::vector<int> seats_of_rank(const std::vector<std::string>& hosts,
                               const std::vector<int>& workers, int rank);

}  // namespace clickmill
