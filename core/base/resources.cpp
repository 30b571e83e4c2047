#include "core/base/cpus.h"

#include <algorithm>
#include <fstream>

#include <sched.h>

namespace clickmill {

int cgroup_cpu_quota(const Path& root, const Path& group) {
  int tightest = 0;
  for (Path at = group.relative_path();; at = at.parent_path()) {
    // "max" in version 2, and -1 in version 1, mean no quota.
    int64_t quota = 0;
    int64_t period = 0;
    if (!(std::ifstream(root / at / "cpu.max") >> quota >> period)) {
      std::ifstream(root / "cpu" / at / "cpu.cfs_quota_us") >> quota;
      std::ifstream(root / "cpu" / at / "cpu.cfs_period_us") >> period;
    }
    if (quota > 0 && period > 0) {
      const auto cpus = static_cast<int>((quota + period - 1) / period);
      tightest = tightest == 0 ? cpus : std::min(tightest, cpus);
    }
    if (at.empty()) return tightest;
  }
}

int usable_cpus() {
  cpu_set_t mask;
  int cpus = ::sched_getaffinity(0, sizeof(mask), &mask) == 0 ? CPU_COUNT(&mask) : CPU_SETSIZE;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::") && line.find("cpuacct") == std::string::npos) continue;
    const int quota = cgroup_cpu_quota("/sys/fs/cgroup", line.substr(line.find('/')));
    if (quota > 0) cpus = std::min(cpus, quota);
  }
  return cpus;
}

}  // namespace clickmill
