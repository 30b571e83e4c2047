// Keys per second between one client and one server process, over TCP on loopback, beside bare
// ZeroMQ filling and moving the same bytes, with rows of 32 and of 16 bits a number. Neither is
// encrypted. It prints JSON.

#include <algorithm>
#include <csignal>
#include <cstring>
#include <map>

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/os/pages.h"
#include "bench/table_traffic.h"
#include "launch/child.h"

namespace clickmill {
namespace {

constexpr size_t kTableKeys = 10'000'000;

constexpr int kRequests = 600;
constexpr int kRuns = 5;

zmq::message_t filled(size_t bytes) {
  zmq::message_t frame(bytes);
  std::memset(frame.data(), 1, bytes);
  return frame;
}

// Answers a frame of keys with as many rows, and accepts a frame of rows with no reply. The byte
// after the keys says how long a number is.
void serve_bare(zmq::socket_t socket) {
  for (zmq::message_t peer, frame; socket.recv(peer) && socket.recv(frame);) {
    if (frame.size() != kKeys * sizeof(Key) + 1) continue;
    socket.send(peer, zmq::send_flags::sndmore);
    socket.send(filled(kKeys * (kDim + 1) * frame.data<uint8_t>()[kKeys * sizeof(Key)]),
                zmq::send_flags::none);
  }
}

[[noreturn]] void serve(const std::string& secret, File addresses) {
  Network network({secret, /*encrypted=*/false});
  const TableServer server(network, one_thread(0, 1));
  zmq::context_t context;
  zmq::socket_t bare(context, zmq::socket_type::router);
  bare.bind("tcp://127.0.0.1:*");
  addresses.write(server.endpoints().threads(0).address() + " " +
                  bare.get(zmq::sockopt::last_endpoint));
  serve_bare(std::move(bare));
  std::_Exit(1);
}

void measure(const std::string& secret, const std::string& shard_server,
             const std::string& bare_address) {
  Network network({secret, /*encrypted=*/false});
  TableTraffic traffic({network, {server_at(shard_server)}});
  TableTraffic narrow({network, {server_at(shard_server)}}, /*bfloat=*/true);
  zmq::context_t context;
  zmq::socket_t bare(context, zmq::socket_type::dealer);
  bare.set(zmq::sockopt::linger, 0);
  bare.connect(bare_address);

  const auto theirs = [&](uint8_t number_bytes) {
    return pace_of(
        kRequests,
        [&](int64_t /*i*/) {
          zmq::message_t keys(kKeys * sizeof(Key) + 1);
          keys.data<uint8_t>()[kKeys * sizeof(Key)] = number_bytes;
          traffic.draw(keys.data());
          bare.send(keys, zmq::send_flags::none);
        },
        [&](int64_t /*i*/) {
          zmq::message_t answer;
          if (bare.recv(answer)) bare.send(filled(answer.size()), zmq::send_flags::none);
        });
  };

  const double inserts = traffic.grow_to(kTableKeys).keys_per_second;
  narrow.assume(kTableKeys);
  std::map<std::string, std::vector<double>> rates;
  for (int run = 0; run < kRuns; ++run) {
    rates["clickmill"].push_back(traffic.run(kRequests).keys_per_second);
    rates["zeromq"].push_back(theirs(4).keys_per_second);
    rates["clickmill_16"].push_back(narrow.run(kRequests).keys_per_second);
    rates["zeromq_16"].push_back(theirs(2).keys_per_second);
  }
  fmt::print(R"({{"inserts": {:.0f})", inserts);
  for (auto& [name, each] : rates) {
    std::ranges::sort(each);
    fmt::print(R"(, "{}": {:.0f})", name, each[kRuns / 2]);
  }
  fmt::print("}}\n");
}

}  // namespace
}  // namespace clickmill

int main() {
  using namespace clickmill;
  keep_freed_memory();
  const std::string secret = Network::new_secret();
  const pid_t parent = ::getpid();
  int ends[2];
  const pid_t server = ::pipe(ends) == 0 ? ::fork() : -1;
  if (server < 0) return 1;
  if (server == 0) {
    die_with_parent(parent);
    serve(secret, File(ends[1], "pipe"));
  }
  ::close(ends[1]);
  std::string addresses(256, '\0');
  addresses.resize(std::max<ssize_t>(0, ::read(ends[0], addresses.data(), addresses.size())));
  const size_t space = addresses.find(' ');
  measure(secret, addresses.substr(0, space), addresses.substr(space + 1));
  ::kill(server, SIGKILL);
  ::waitpid(server, nullptr, 0);
}
