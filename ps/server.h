#pragma once

#include "net/role_link.h"

namespace clickmill {

// The server role: runs a ShardServer on each thread, until the scheduler says stop. `on_host` is
// how many servers share this host's memory.
void run_server(const RoleOptions& options, int on_host);

}  // namespace clickmill
