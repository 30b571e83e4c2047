#include "net/addresses.h"

#include <array>
#include <memory>

#include <arpa/inet.h>
#include <fmt/format.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/error.h"
#include "base/os/file.h"
#include "base/text/text.h"

namespace clickmill {
namespace {

constexpr std::string_view kTcp = "tcp://";
constexpr const char* kEveryIp = "0.0.0.0";

std::string ip_text(const sockaddr* address) {
  char text[INET_ADDRSTRLEN] = {};
  return ::inet_ntop(AF_INET, &reinterpret_cast<const sockaddr_in*>(address)->sin_addr, text,
                     sizeof(text));
}

std::string host_of(const std::string& address) {
  return address.starts_with(kTcp) ? address.substr(kTcp.size(), address.rfind(':') - kTcp.size())
                                   : "";
}

std::string with_host(const std::string& address, const std::string& host) {
  return std::string(kTcp) + host + address.substr(address.rfind(':'));
}

// The errno with which a connection fails within a round trip, or 0.
int refusal_from(const std::string& address) {
  constexpr int kRoundTripMilliseconds = 300;
  sockaddr_in target{.sin_family = AF_INET,
                     .sin_port = htons(std::stoi(address.substr(address.rfind(':') + 1)))};
  ::inet_aton(host_of(address).c_str(), &target.sin_addr);
  const File socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "socket");
  if (::connect(socket.descriptor(), reinterpret_cast<sockaddr*>(&target), sizeof(target)) != 0 &&
      errno != EINPROGRESS) {
    return errno;
  }
  pollfd watched{socket.descriptor(), POLLOUT, 0};
  ::poll(&watched, 1, kRoundTripMilliseconds);
  int error = 0;
  socklen_t size = sizeof(error);
  ::getsockopt(socket.descriptor(), SOL_SOCKET, SO_ERROR, &error, &size);
  return error;
}

}  // namespace

std::string host_name() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::vector<std::string> own_ips(const std::string& interface) {
  ifaddrs* first = nullptr;
  ::getifaddrs(&first);
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, ::freeifaddrs);
  std::vector<std::string> ips;
  std::vector<std::string_view> names;
  for (const ifaddrs* each = first; each != nullptr; each = each->ifa_next) {
    if (each->ifa_addr == nullptr || each->ifa_addr->sa_family != AF_INET) continue;
    if (each->ifa_name == interface) return {ip_text(each->ifa_addr)};
    names.emplace_back(each->ifa_name);
    if ((each->ifa_flags & (IFF_UP | IFF_LOOPBACK)) == IFF_UP)
      ips.push_back(ip_text(each->ifa_addr));
  }
  if (!interface.empty()) {
    throw bad_input(
        "cluster.interface is {}, but host {} has no IPv4 interface of that name; it has {}",
        quoted_text(interface), host_name(), fmt::join(names, ", "));
  }
  return ips.empty() ? std::vector<std::string>{"127.0.0.1"} : ips;
}

std::string ip_to_bind(const std::string& interface) {
  return interface.empty() ? kEveryIp : own_ips(interface)[0];
}

void check_reach(const std::vector<std::string>& scheduler) {
  std::vector<std::string> refusals;
  for (const std::string& address : scheduler) {
    const int error = refusal_from(address);
    if (error == 0) return;
    refusals.push_back(fmt::format("{} ({})", address, std::generic_category().message(error)));
  }
  throw bad_input(
      "host {} cannot reach the scheduler at {}; set cluster.interface to a network that the hosts "
      "share, and cluster.port to a port that is open on it",
      host_name(), fmt::join(refusals, " or "));
}

std::string listen_address_beside(const std::string& scheduler, const std::string& interface) {
  // Never an earlier server's path, to which some worker might still be sending.
  if (!scheduler.starts_with(kTcp)) return scheduler + "-" + unique_suffix();
  return fmt::format("{}{}:*", kTcp, ip_to_bind(interface));
}

std::string local_socket_beside(const std::string& scheduler) {
  if (scheduler.starts_with(kTcp)) return '\0' + ("clickmill-" + unique_suffix());
  return listen_address_beside(scheduler, "").substr(std::string_view("ipc://").size());
}

std::string address_for_others(const std::string& bound, const std::string& scheduler) {
  if (host_of(bound) != kEveryIp) return bound;
  // Connecting a datagram socket sends nothing, but picks the route.
  const addrinfo wanted{.ai_family = AF_INET, .ai_socktype = SOCK_DGRAM};
  addrinfo* found = nullptr;
  const bool known = ::getaddrinfo(host_of(scheduler).c_str(), "1", &wanted, &found) == 0;
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, ::freeaddrinfo);
  const File socket(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), "socket");
  sockaddr own{};
  socklen_t size = sizeof(own);
  if (!known || ::connect(socket.descriptor(), found->ai_addr, found->ai_addrlen) != 0 ||
      ::getsockname(socket.descriptor(), &own, &size) != 0) {
    throw failure("host {} finds no route to {}; set cluster.interface", host_name(), scheduler);
  }
  const bool same_host =
      ip_text(&own) == ip_text(found->ai_addr) || ip_text(&own).starts_with("127.");
  return with_host(bound, same_host ? "*" : ip_text(&own));
}

std::string address_from_here(const std::string& advertised, const std::string& scheduler) {
  return host_of(advertised) == "*" ? with_host(advertised, host_of(scheduler)) : advertised;
}

}  // namespace clickmill
