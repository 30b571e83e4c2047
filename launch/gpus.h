#pragma once

#include "launch/cluster_settings.h"
#include "launch/world.h"
#include "proto/control.pb.h"

namespace clickmill {

// For a job on GPUs, adjusts the defaults: each GPU of any rank gets a worker, and the servers get
// more threads. Throws if a host has no GPU, or with compute.mixed if no host has one.
void adapt_to_gpus(World& world, int hosts, const ClusterSettings& settings, pb::Job& job,
                   pb::Plan& plan);

}  // namespace clickmill
