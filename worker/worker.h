#pragma once

#include "net/role_link.h"

namespace clickmill {

// The worker role: trains and scores the chunks that it is dealt, until the scheduler says stop.
// `seat` is its number among the workers of its host.
void run_worker(const RoleOptions& options, int seat);

}  // namespace clickmill
