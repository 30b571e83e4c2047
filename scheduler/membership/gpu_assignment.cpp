#include "scheduler/membership/gpu_assignment.h"

#include <algorithm>
#include <map>
#include <vector>

namespace clickmill {

void assign_gpus(std::list<Member>& workers, int first_new, bool shared) {
  std::map<std::string, int> users;
  std::vector<Member*> waiting;
  for (Member& worker : workers) {
    if (worker.gpu) ++users[worker.gpus.uuids(*worker.gpu)];
    if (worker.id >= first_new && !worker.gpus.uuids().empty()) waiting.push_back(&worker);
  }
  // Workers that see the fewest GPUs go first, or another might take a worker's only GPU.
  std::ranges::stable_sort(waiting, {}, [](const Member* each) { return each->gpus.uuids_size(); });
  for (Member* worker : waiting) {
    const auto& uuids = worker->gpus.uuids();
    const auto best = std::min_element(uuids.begin(), uuids.end(), [&](auto& one, auto& other) {
      return users[one] < users[other];
    });
    if (!shared && users[*best] > 0) continue;
    ++users[*best];
    worker->gpu = static_cast<int>(best - uuids.begin());
  }
}

}  // namespace clickmill
