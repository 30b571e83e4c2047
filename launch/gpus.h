#pragma once

#include "launch/cluster_settings.h"
#include "proto/control.pb.h"

namespace clickmill {

// For a job on GPUs, changes what the settings leave open: each host gets a worker for each GPU
// that this one has, and the servers get more threads. Throws if this host has no GPU.
void adapt_to_gpus(pb::Plan& plan, const pb::Job& job, const ClusterSettings& settings, int hosts);

}  // namespace clickmill
