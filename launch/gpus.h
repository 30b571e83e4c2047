#pragma once

#include "launch/cluster_settings.h"
#include "launch/world.h"
#include "proto/control.pb.h"

namespace clickmill {

// For a job on GPUs, changes what the settings leave open: each GPU of any rank gets a worker, and
// the servers get more threads. Throws if a host has no GPU, or in a mixed job if none has.
void adapt_to_gpus(World& world, int hosts, const ClusterSettings& settings, pb::Job& job,
                   pb::Plan& plan);

}  // namespace clickmill
