#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tests/support/packet_router.h"
#include "tests/support/process.h"

namespace clickmill {

// Simulated hosts on this machine, each with its own network, mount and host name namespaces. They
// are named node0, node1 and so on, and those names do not resolve. Each has two interfaces. The
// first, docker0, has the same address on all and leads nowhere. The second, eth0, leads to the
// others through a PacketRouter.
//
// The namespaces have no names to leave behind, and whatever still runs in them is killed with this
// object.
class VirtualHosts {
 public:
  // Why this process cannot create virtual hosts, or empty if it can.
  static std::string obstacle();

  VirtualHosts(int count, LinkQuality quality);
  VirtualHosts(const VirtualHosts&) = delete;
  VirtualHosts& operator=(const VirtualHosts&) = delete;
  ~VirtualHosts();

  Words on(int host, const Words& command) const;
  // Runs the program from the first host, with a rank on each.
  Words mpirun(const Words& arguments) const;
  // Makes `folder` look empty on that host.
  void hide(int host, const Path& folder) const;

  PacketRouter& router() { return *router_; }
  std::vector<Descendant> processes() const;

 private:
  struct Namespaces {
    File network;
    File name;
    File mounts;
  };

  void add_host(std::vector<File>& devices);
  void write_mpirun_files() const;

  TempDir dir_;
  std::vector<Namespaces> hosts_;
  std::optional<PacketRouter> router_;
};

}  // namespace clickmill
