#include "tests/support/relay.h"

#include <array>

#include <arpa/inet.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/error.h"
#include "base/os/file.h"

namespace clickmill {
namespace {

File loopback_socket(int port, int (*attach)(int, const sockaddr*, socklen_t)) {
  File socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket");
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  if (attach(socket.descriptor(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) !=
      0)
    throw failure("relay: {}", errno_text());
  return socket;
}

// False if either side hangs up first.
bool carry(const std::array<File, 2>& sides, size_t bytes, const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    pollfd watched[2] = {{sides[0].descriptor(), POLLIN, 0}, {sides[1].descriptor(), POLLIN, 0}};
    ::poll(watched, 2, 20);
    for (const int from : {0, 1}) {
      char buffer[4096];
      if (watched[from].revents == 0) continue;
      const ssize_t count = ::read(watched[from].fd, buffer, sizeof(buffer));
      if (count <= 0) return false;
      if (static_cast<size_t>(count) >= bytes) return true;
      bytes -= ::send(watched[1 - from].fd, buffer, count, MSG_NOSIGNAL);
    }
  }
  return false;
}

}  // namespace

BreakingRelay::BreakingRelay(const std::string& target, size_t bytes_each) {
  File listener = loopback_socket(0, ::bind);
  sockaddr_in own{};
  socklen_t size = sizeof(own);
  ::listen(listener.descriptor(), 8);
  ::getsockname(listener.descriptor(), reinterpret_cast<sockaddr*>(&own), &size);
  address_ = fmt::format("tcp://127.0.0.1:{}", ntohs(own.sin_port));
  const int port = std::stoi(target.substr(target.rfind(':') + 1));
  thread_ = std::jthread(
      [this, port, bytes_each, listener = std::move(listener)](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
          pollfd watched{listener.descriptor(), POLLIN, 0};
          if (::poll(&watched, 1, 20) != 1) continue;
          if (carry({File(::accept(watched.fd, nullptr, nullptr), "accept"),
                     loopback_socket(port, ::connect)},
                    bytes_each, stop))
            ++breaks_;
        }
      });
}

}  // namespace clickmill
