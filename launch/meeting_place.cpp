#include "launch/meeting_place.h"

#include <memory>

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <sys/socket.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "proto/network.h"

namespace clickmill {

std::string interface_address(const std::string& name) {
  if (name.empty()) return "0.0.0.0";
  ifaddrs* first = nullptr;
  ::getifaddrs(&first);
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, ::freeifaddrs);
  for (const ifaddrs* each = first; each != nullptr; each = each->ifa_next) {
    if (each->ifa_name == name && each->ifa_addr != nullptr &&
        each->ifa_addr->sa_family == AF_INET) {
      return ::inet_ntoa(reinterpret_cast<const sockaddr_in*>(each->ifa_addr)->sin_addr);
    }
  }
  throw bad_input("cluster.interface is {}, but a host has no IPv4 interface of that name",
                  quoted_text(name));
}

MeetingPlace::MeetingPlace(pb::Plan& plan, const std::string& host) {
  if (host.empty() && plan.interface().empty()) {
    // The path of a socket holds 107 characters, and a cluster's TMPDIR is often long.
    constexpr size_t kLongestParent = 60;
    std::error_code missing;
    const Path usual = std::filesystem::temp_directory_path(missing);
    folder_.emplace(usual.is_absolute() && usual.native().size() <= kLongestParent ? usual
                                                                                   : "/tmp");
    listen_address_ = "ipc://" + (*folder_ / "job").string();
    plan.set_scheduler(listen_address_);
    return;
  }

  const std::string ip = interface_address(plan.interface());
  sockaddr_in address{.sin_family = AF_INET};
  ::inet_aton(ip.c_str(), &address.sin_addr);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof(address);
  socket_.emplace(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "socket");
  if (::bind(socket(), generic, size) != 0 || ::listen(socket(), SOMAXCONN) != 0 ||
      ::getsockname(socket(), generic, &size) != 0) {
    throw failure("cannot listen at {}: {}", ip, errno_text());
  }
  const int port = ntohs(address.sin_port);
  listen_address_ = fmt::format("tcp://{}:{}", ip, port);
  plan.set_scheduler(fmt::format("tcp://{}:{}", plan.interface().empty() ? host : ip, port));
  plan.set_secret(Network::new_secret());
}

}  // namespace clickmill
