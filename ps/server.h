#pragma once

#include <string>

#include "proto/role_link.h"

namespace clickmill {

struct ServerAddress {
  // "ipc://PATH", to which each lane adds its number, or "tcp://IP", where each takes a free port.
  std::string listen;
  // The name by which workers reach this host, if it is not that IP.
  std::string host;
};

// The server role: a lane for each thread, until the scheduler says stop.
void run_server(const RoleOptions& options, const ServerAddress& address);

}  // namespace clickmill
