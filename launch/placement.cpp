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

std::vector<int> seats_of_rank(const std::vector<std::string>& hosts,
                               const std::vector<int>& workers, int rank) {
  std::vector<int> seats;
  int next = 0;
  for (const int owner : workers) {
    if (owner == rank) seats.push_back(next);
    if (hosts[owner] == hosts[rank]) ++next;
  }
  return seats;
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
