#include "launch/gpus.h"

#include <algorithm>

#include "compute/backend.h"
#include "core/base/resources.h"
#include "proto/setting_values.h"

namespace clickmill {

void adapt_to_gpus(pb::Plan& plan, const pb::Job& job, const ClusterSettings& settings, int hosts) {
  const auto compute = read_settings<ComputeSettings>(to_values(job.settings()));
  if (compute.device != ComputeSettings::Device::kCuda) return;
  // Counted even if the number is given: a wrong host is then refused before the log is surveyed,
  // and a mixed job cannot end up all on CPUs.
  plan.set_workers(settings.workers.value_or(count_gpus() * hosts));
  if (compute.mixed || settings.server_threads) return;
  // No tower needs the CPUs, so they are left to parsing, the sockets and the table.
  constexpr int kCpusForEachLane = 3;
  constexpr int kMostLanes = 16;  // A worker sends each lane two messages at every step.
  const int servers_here = std::max(1, static_cast<int>(plan.servers()) / hosts);
  plan.set_server_threads(
      std::clamp(usable_cpus() / kCpusForEachLane / servers_here, 1, kMostLanes));
}

}  // namespace clickmill
