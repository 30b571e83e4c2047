#include "launch/gpus.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/os/resources.h"
#include "compute/backend.h"
#include "launch/placement.h"
#include "proto/setting_values.h"

namespace clickmill {
namespace {

// This is checked even if the number of workers is given, so that a host with no GPU is refused
// before schema inference, and a mixed job cannot end up all on CPUs.
void require_gpus(const World& world, const std::vector<pb::Gpus>& gpus, bool mixed) {
  std::set<std::string> hosts_with_gpus;
  for (size_t rank = 0; rank < gpus.size(); ++rank) {
    if (!gpus[rank].uuids().empty()) hosts_with_gpus.insert(world.hosts()[rank]);
  }
  for (size_t rank = 0; rank < gpus.size(); ++rank) {
    const std::string& host = world.hosts()[rank];
    if (mixed ? !hosts_with_gpus.empty() : hosts_with_gpus.contains(host)) continue;
    throw bad_input("{}{}", world.under_mpi() ? host + ": " : "", gpus[rank].why_none());
  }
}

}  // namespace

void adapt_to_gpus(World& world, int hosts, const ClusterSettings& settings, pb::Job& job,
                   pb::Plan& plan) {
  const auto compute = read_settings<ComputeSettings>(to_values(job.settings()));
  if (compute.device != ComputeSettings::Device::kCuda) return;
  job.set_gpu_use(compute.mixed ? pb::Job::OWN_GPU_OR_CPU : pb::Job::SHARED_GPUS);
  if (settings.by_hand) return;
  const std::vector<pb::Gpus> gpus = world.gather_gpus();
  require_gpus(world, gpus, compute.mixed);
  const std::vector<int> ranks =
      place_gpu_workers(world.hosts(), gpus, settings.workers, compute.mixed);
  plan.mutable_worker_ranks()->Assign(ranks.begin(), ranks.end());
  if (compute.mixed || settings.server_threads) return;
  // No tower needs the CPUs, so they are left to parsing, the sockets and the table.
  constexpr int kCpusForEachShardServer = 3;
  // A worker sends each shard server two messages at every step.
  constexpr int kMostShardServers = 16;
  const int servers_here = std::max(1, static_cast<int>(plan.servers()) / hosts);
  plan.set_server_threads(
      std::clamp(usable_cpus() / kCpusForEachShardServer / servers_here, 1, kMostShardServers));
}

}  // namespace clickmill
