#include "base/os/resources.h"

#include <algorithm>
#include <fstream>

#include <sched.h>
#include <unistd.h>

namespace clickmill {
namespace {

constexpr const char* kCgroups = "/sys/fs/cgroup";

// This process's group under cgroup v2, and its group for `controller` under cgroup v1.
std::vector<Path> own_groups(std::string_view controller) {
  std::vector<Path> groups;
  std::ifstream lines("/proc/self/cgroup");
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("0::") || line.find(controller) < line.find('/'))
      groups.emplace_back(line.substr(line.find('/')));
  }
  return groups;
}

}  // namespace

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
  for (const Path& group : own_groups("cpuacct")) {
    const int quota = cgroup_cpu_quota(kCgroups, group);
    if (quota > 0) cpus = std::min(cpus, quota);
  }
  return cpus;
}

uint64_t cgroup_memory_limit(const Path& root, const Path& group) {
  uint64_t tightest = UINT64_MAX;
  for (Path at = group.relative_path();; at = at.parent_path()) {
    for (const Path& file : {root / at / "memory.max", root / at / "memory.high",
                             root / "memory" / at / "memory.limit_in_bytes"}) {
      if (uint64_t limit = 0; std::ifstream(file) >> limit) tightest = std::min(tightest, limit);
    }
    if (at.empty()) return tightest;
  }
}

uint64_t usable_memory() {
  uint64_t bytes = ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE);
  for (const Path& group : own_groups("memory"))
    bytes = std::min(bytes, cgroup_memory_limit(kCgroups, group));
  return bytes;
}

}  // namespace clickmill
