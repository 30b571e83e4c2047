// Starts a job's roles, and sees that none outlives the job.
#pragma once

#include "launch/cluster_settings.h"
#include "launch/interrupts.h"
#include "launch/world.h"

namespace clickmill {

inline constexpr int kCpusPerShardServer = 8;
// OpenMP's threads spin for milliseconds by default, on cores that readers and servers need.
inline constexpr const char* kSpinVariable = "GOMP_SPINCOUNT";
inline constexpr const char* kShortSpins = "3000";

// On rank 0: runs the job, with the scheduler here, and throws if it fails or is interrupted. A
// World under MPI can run one job. Predictions go to the descriptor `output`, or to standard
// output.
pb::Outcome run_job(World& world, const Interrupts& interrupts, pb::Job job,
                    const ClusterSettings& settings, int output = -1);

// On any other rank: runs its share of whatever job rank 0 starts.
void follow_job(World& world);

}  // namespace clickmill
