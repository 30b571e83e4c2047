#include "launch/rendezvous.h"

#include <arpa/inet.h>
#include <sys/socket.h>

#include "base/error.h"
#include "net/addresses.h"
#include "net/network.h"

namespace clickmill {

Rendezvous::Rendezvous(const ClusterSettings& settings, bool several_hosts) {
  if (!several_hosts && settings.interface.empty() && settings.port == 0) {
    // The path of a socket holds 107 characters, and a cluster's TMPDIR is often long.
    constexpr size_t kLongestParent = 60;
    std::error_code missing;
    const Path usual = std::filesystem::temp_directory_path(missing);
    folder_.emplace(usual.is_absolute() && usual.native().size() <= kLongestParent ? usual
                                                                                   : "/tmp");
    listen_address_ = "ipc://" + (*folder_ / "job").string();
    join_info_.addresses = {listen_address_};
    return;
  }

  const std::string ip = ip_to_bind(settings.interface);
  sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(settings.port)};
  ::inet_aton(ip.c_str(), &address.sin_addr);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof(address);
  socket_.emplace(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "socket");
  const int yes = 1;  // So that a job can follow another on its port at once.
  ::setsockopt(socket(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
  if (::bind(socket(), generic, size) != 0 || ::listen(socket(), SOMAXCONN) != 0 ||
      ::getsockname(socket(), generic, &size) != 0) {
    throw bad_input("cannot listen at {}:{}: {}; choose another cluster.port", ip, settings.port,
                    errno_text());
  }
  const int port = ntohs(address.sin_port);
  listen_address_ = fmt::format("tcp://{}:{}", ip, port);
  for (const std::string& own : own_ips(settings.interface))
    join_info_.addresses.push_back(fmt::format("tcp://{}:{}", own, port));
  join_info_.secret = secret_from_environment();
  if (join_info_.secret.empty()) join_info_.secret = Network::new_secret();
  const Network checked({join_info_.secret});
}

}  // namespace clickmill
