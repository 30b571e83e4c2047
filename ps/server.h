#pragma once

#include "net/role_link.h"

namespace clickmill {

// The server role: a lane for each thread, until the scheduler says stop.
// `on_host` servers share the memory.
void run_server(const RoleOptions& options, int on_host);

}  // namespace clickmill
