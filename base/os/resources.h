#pragma once

#include "base/os/file.h"

namespace clickmill {

// The CPUs that this process may really use: its affinity mask, within its cgroup's quota.
int usable_cpus();

// The tightest quota from `group` up to `root`, in CPUs, rounded up; 0 if there is none.
int cgroup_cpu_quota(const Path& root, const Path& group);

// The host's memory, or its cgroup's limit if that is less.
uint64_t usable_memory();
// The tightest limit from `group` up to `root`.
uint64_t cgroup_memory_limit(const Path& root, const Path& group);

}  // namespace clickmill
