#pragma once

#include "proto/role_link.h"

namespace clickmill {

// The server role: a lane for each thread, until the scheduler says stop.
void run_server(const RoleOptions& options);

}  // namespace clickmill
