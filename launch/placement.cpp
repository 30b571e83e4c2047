#include "launch/placement.h"

#include <algorithm>
#include <map>

namespace clickmill {

std::vector<int> place_roles(const std::vector<std::string>& hosts, int count) {
  std::map<std::string, int> ranks_on;
  std::vector<std::pair<int, int>> turns(hosts.size());
  for (int rank = 0; rank < std::ssize(hosts); ++rank) {
    turns[rank] = {ranks_on[hosts[rank]]++, rank};
  }
  std::ranges::sort(turns);
  std::vector<int> ranks(count);
  for (int role = 0; role < count; ++role) ranks[role] = turns[role % turns.size()].second;
  return ranks;
}

std::vector<int> place_gpu_workers(const std::vector<std::string>& hosts,
                                   const std::vector<pb::Gpus>& gpus, std::optional<int> count,
                                   bool mixed) {
  // The ranks that see each GPU. GPUs are in the order of their ranks, and then take turns by host.
  const std::vector<int> every_rank = place_roles(hosts, static_cast<int>(hosts.size()));
  std::map<std::string, std::vector<int>> ranks_of;
  std::vector<std::string> uuids;
  std::vector<std::string> gpu_hosts;
  for (const int rank : every_rank) {
    for (const std::string& uuid : gpus[rank].uuids()) {
      ranks_of[uuid].push_back(rank);
      if (ranks_of[uuid].size() > 1) continue;
      uuids.push_back(uuid);
      gpu_hosts.push_back(hosts[rank]);
    }
  }
  const auto gpu_count = static_cast<int>(uuids.size());
  std::vector<int> workers_of(hosts.size());
  std::vector<int> ranks;
  for (const int gpu : place_roles(gpu_hosts, count.value_or(gpu_count))) {
    const bool on_cpu = mixed && std::ssize(ranks) >= gpu_count;
    ranks.push_back(std::ranges::min(on_cpu ? every_rank : ranks_of[uuids[gpu]], {},
                                     [&](int rank) { return workers_of[rank]; }));
    ++workers_of[ranks.back()];
  }
  return ranks;
}

int on_this_host(const World& world, const std::vector<int>& ranks) {
  return static_cast<int>(std::ranges::count(ranks, world.hosts()[world.rank()],
                                             [&](int rank) { return world.hosts()[rank]; }));
}

int sharing_cpus(const World& world, const std::vector<int>& ranks) {
  return world.pinned() ? static_cast<int>(std::ranges::count(ranks, world.rank()))
                        : on_this_host(world, ranks);
}

}  // namespace clickmill
