#pragma once

#include <optional>
#include <string>

#include "core/base/settings.h"

namespace clickmill {

struct ClusterSettings {
  std::optional<int> workers;
  std::optional<int> servers;
  std::optional<int> threads;
  std::optional<int> server_threads;
  std::string interface;

  void declare(Settings& settings) {
    settings.add("cluster.workers", workers, {1, 4096},
                 "Worker processes: 1, or one for each MPI rank. With `cuda`, one for each GPU.");
    settings.add("cluster.servers", servers, {1, 1024},
                 "Server processes: one on each host. On one host, `eval` and `predict` need none, "
                 "and read the saved table in place.");
    settings.add("cluster.threads", threads, {1, 1024},
                 "Compute threads of each worker: its share of the host's usable CPUs.");
    settings.add(
        "cluster.server_threads", server_threads, {1, 256},
        "Threads of each server: one for every 8 of the host's usable CPUs, or 3 with `cuda`.");
    settings.add("cluster.interface", interface,
                 "The network interface for TCP, such as ib0. If empty, one host uses private "
                 "sockets, and several reach each other by their names.");
  }
};

}  // namespace clickmill
