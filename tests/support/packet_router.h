#pragma once

#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "base/os/file.h"

namespace clickmill {

struct LinkQuality {
  std::chrono::milliseconds delay{0};  // Each way.
  double loss = 0;                     // The share of packets.
};

// Carries IPv4 packets between TUN devices, on a thread of its own, since not every kernel has
// netem. The address of device i ends in i + 1.
class PacketRouter {
 public:
  PacketRouter(std::vector<File> devices, LinkQuality quality);

  // Drops all that goes to or from this device, without a word to the sender.
  void cut_off(int device) { cut_off_ = device; }
  void heal() { cut_off_ = -1; }

  // Returns when `count` more packets have been delivered. Throws after a minute.
  void wait_for_packets(int64_t count) const;
  int64_t lost_by_chance() const { return lost_by_chance_; }
  int64_t lost_to_cut() const { return lost_to_cut_; }

 private:
  void run(const std::stop_token& stop);

  std::vector<File> devices_;
  LinkQuality quality_;
  std::atomic<int> cut_off_ = -1;
  std::atomic<int64_t> delivered_ = 0;
  std::atomic<int64_t> lost_by_chance_ = 0;
  std::atomic<int64_t> lost_to_cut_ = 0;
  std::jthread thread_;
};

}  // namespace clickmill
