// Keys per second between one client and one server process, over TCP on loopback, beside bare
// ZeroMQ filling and moving the same bytes. Neither is encrypted. It prints JSON.

#include <algorithm>
#include <csignal>
#include <cstring>

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/os/pages.h"
#include "bench/table_traffic.h"
#include "launch/child.h"
#include "ps/shard_server.h"

namespace clickmill {
namespace {

constexpr size_t kTableKeys = 10'000'000;

constexpr size_t kRowBytes = (kDim + 1) * sizeof(float);
constexpr int kRequests = 600;
constexpr int kRuns = 5;

zmq::message_t filled(size_t bytes) {
  zmq::message_t frame(bytes);
  std::memset(frame.data(), 1, bytes);
  return frame;
}

// Answers a frame of keys with as many rows, and accepts a frame of rows with no reply.
void serve_bare(zmq::socket_t socket) {
  for (zmq::message_t peer, frame; socket.recv(peer) && socket.recv(frame);) {
    if (frame.size() != kKeys * sizeof(Key)) continue;
    socket.send(peer, zmq::send_flags::sndmore);
    socket.send(filled(kKeys * kRowBytes), zmq::send_flags::none);
  }
}

[[noreturn]] void serve(const std::string& secret, File addresses) {
  Network network({secret, /*encrypted=*/false});
  Channel channel = Channel::listen(network, "tcp://127.0.0.1:*");
  zmq::context_t context;
  zmq::socket_t bare(context, zmq::socket_type::router);
  bare.bind("tcp://127.0.0.1:*");
  addresses.write(channel.address() + " " + bare.get(zmq::sockopt::last_endpoint));
  const std::jthread other(serve_bare, std::move(bare));
  ShardServer(std::move(channel), {TableSpec{{.min_count = 1}, kDim}}, 0, 1).serve();
  std::_Exit(1);
}

void measure(const std::string& secret, const std::string& shard_server,
             const std::string& bare_address) {
  Network network({secret, /*encrypted=*/false});
  TableTraffic traffic({network, {shard_server}});
  zmq::context_t context;
  zmq::socket_t bare(context, zmq::socket_type::dealer);
  bare.set(zmq::sockopt::linger, 0);
  bare.connect(bare_address);

  const auto theirs = [&] {
    return pace_of(
        kRequests,
        [&](int64_t /*i*/) {
          zmq::message_t keys(kKeys * sizeof(Key));
          traffic.draw(keys.data());
          bare.send(keys, zmq::send_flags::none);
        },
        [&](int64_t /*i*/) {
          zmq::message_t answer;
          if (bare.recv(answer)) bare.send(filled(answer.size()), zmq::send_flags::none);
        });
  };

  const double inserts = traffic.grow_to(kTableKeys).keys_per_second;
  std::vector<double> rates[2];
  for (int run = 0; run < kRuns; ++run) {
    rates[0].push_back(traffic.run(kRequests).keys_per_second);
    rates[1].push_back(theirs().keys_per_second);
  }
  for (std::vector<double>& each : rates) std::ranges::sort(each);
  fmt::print(R"({{"inserts": {:.0f}, "clickmill": {:.0f}, "zeromq": {:.0f}}})"
             "\n",
             inserts, rates[0][kRuns / 2], rates[1][kRuns / 2]);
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
