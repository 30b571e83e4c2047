#include "tests/support/packet_router.h"

#include <deque>

#include <netinet/ip.h>
#include <poll.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/error.h"
#include "base/os/liveness.h"
#include "base/random.h"

namespace clickmill {

PacketRouter::PacketRouter(std::vector<File> devices, LinkQuality quality)
    : devices_(std::move(devices)),
      quality_(quality),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void PacketRouter::wait_for_packets(int64_t count) const {
  const Clock::time_point deadline = Clock::now() + std::chrono::minutes(1);
  for (const int64_t goal = delivered_ + count; delivered_ < goal;) {
    if (Clock::now() > deadline) throw failure("waited in vain for {} packets", count);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

void PacketRouter::run(const std::stop_token& stop) {
  struct Delayed {
    Clock::time_point due;
    int to;
    std::string bytes;
  };
  std::deque<Delayed> queue;  // All wait equally long, so the first is due first.
  Random random(1);
  std::vector<pollfd> watched;
  for (const File& device : devices_) watched.push_back({device.descriptor(), POLLIN, 0});
  std::vector<char> buffer(IP_MAXPACKET);

  while (!stop.stop_requested()) {
    const std::chrono::nanoseconds wait = queue.empty() ? kTick : queue.front().due - Clock::now();
    const timespec span{0, std::max<int64_t>(0, wait.count())};
    ::ppoll(watched.data(), watched.size(), &span, nullptr);
    for (int from = 0; from < std::ssize(watched); ++from) {
      if (watched[from].revents == 0) continue;
      const ssize_t size = ::read(watched[from].fd, buffer.data(), buffer.size());
      if (std::cmp_less(size, sizeof(iphdr))) continue;
      const auto header = read_at<iphdr>(buffer.data());
      const int to = static_cast<int>(ntohl(header.daddr) & 0xff) - 1;
      if (header.version != IPVERSION || to < 0 || to >= std::ssize(watched)) continue;
      if (cut_off_ == from || cut_off_ == to) {
        ++lost_to_cut_;
      } else if (random.uniform() < quality_.loss) {
        ++lost_by_chance_;
      } else {
        queue.push_back({Clock::now() + quality_.delay, to, std::string(buffer.data(), size)});
      }
    }
    for (; !queue.empty() && queue.front().due <= Clock::now(); queue.pop_front()) {
      const Delayed& packet = queue.front();
      if (::write(watched[packet.to].fd, packet.bytes.data(), packet.bytes.size()) > 0)
        ++delivered_;
    }
  }
}

}  // namespace clickmill
