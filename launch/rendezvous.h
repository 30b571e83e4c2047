#pragma once

#include <optional>
#include <string>

#include "base/os/file.h"
#include "launch/cluster_settings.h"
#include "net/join_file.h"

namespace clickmill {

// The address at which the scheduler will listen. It is chosen before the scheduler starts, so that
// MPI can broadcast it first, and a restarted scheduler keeps it.
//
// On one host that is a socket in a folder that only this user can enter, and no port is opened.
// Otherwise it is a TCP port, and every connection needs the job's secret.
class Rendezvous {
 public:
  Rendezvous(const ClusterSettings& settings, bool several_hosts);

  const JoinInfo& join_info() const { return join_info_; }
  std::string listen_address() const { return listen_address_; }
  // Empty if the job uses TCP.
  Path folder() const { return folder_ ? folder_->path() : Path(); }
  int socket() const { return socket_ ? socket_->descriptor() : -1; }

 private:
  JoinInfo join_info_;
  std::string listen_address_;
  std::optional<TempDir> folder_;
  std::optional<File> socket_;
};

}  // namespace clickmill
