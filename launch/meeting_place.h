#pragma once

#include <optional>
#include <string>

#include "core/base/file.h"
#include "proto/control.pb.h"

namespace clickmill {

// Where the scheduler will listen. It is settled before the scheduler starts, so that MPI can hand
// it round first.
//
// On one host that is a socket in a folder that only this user can enter, and no port is opened.
// Otherwise it is a TCP port, and every connection needs the job's secret.
class MeetingPlace {
 public:
  // Fills in the plan's address and secret. `host` is empty if the job is all on one host.
  MeetingPlace(pb::Plan& plan, const std::string& host);

  std::string listen_address() const { return listen_address_; }
  int socket() const { return socket_ ? socket_->descriptor() : -1; }

 private:
  std::string listen_address_;
  std::optional<TempDir> folder_;
  std::optional<File> socket_;
};

// The IPv4 address of one of this host's interfaces, or for no name, that which stands for all.
std::string interface_address(const std::string& name);

}  // namespace clickmill
