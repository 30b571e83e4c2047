#pragma once

#include <optional>
#include <string>

#include "base/settings/settings.h"

namespace clickmill {

struct ClusterSettings {
  std::optional<int> workers;
  std::optional<int> servers;
  std::optional<int> threads;
  std::optional<int> server_threads;
  std::string interface;
  int port = 0;
  bool encrypt = true;
  bool shared_memory = true;
  bool bfloat_rows = true;
  double timeout = 20;
  double join_timeout = 60;
  int max_restarts = 10;
  bool by_hand = false;  // Whether the user starts the servers and workers.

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
                 "sockets, and several find addresses that reach each other.");
    settings.add("cluster.port", port, {0, 65535},
                 "The scheduler's TCP port. With 0 it takes a free one.");
    settings.add(
        "cluster.encrypt", encrypt,
        "Whether TCP between workers and servers is encrypted. It is authenticated either way.");
    settings.add("cluster.shared_memory", shared_memory,
                 "Whether a worker and a server on one host pass rows through shared memory, and "
                 "not through sockets.");
    settings.add("cluster.bfloat_rows", bfloat_rows,
                 "Whether rows and gradients that go through sockets take 16 bits a number, when "
                 "several workers train. The table itself keeps its precision.");
    settings.add("cluster.timeout", timeout, {2, 86400},
                 "After this many seconds of silence, a role counts as lost.");
    settings.add("cluster.join_timeout", join_timeout, {1, 1e6},
                 "How many seconds the scheduler waits for its members, and they for it.");
    settings.add("cluster.max_restarts", max_restarts, {0, 1e6},
                 "How often one role may be restarted between two checkpoints.");
    settings.mark_section("cluster", kOfOneRun);
  }
};

}  // namespace clickmill
