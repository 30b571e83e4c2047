#pragma once

#include "net/role_link.h"

namespace clickmill {

// The worker role: trains and scores the chunks that it is dealt, until the scheduler says stop.
void run_worker(const RoleOptions& options);

}  // namespace clickmill
