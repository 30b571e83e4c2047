#pragma once

#include <atomic>
#include <string>
#include <thread>

namespace clickmill {

// Passes TCP on loopback to `target`, and breaks each connection once it has carried `bytes_each`,
// dropping whatever is in flight.
class BreakingRelay {
 public:
  BreakingRelay(const std::string& target, size_t bytes_each);

  const std::string& address() const { return address_; }
  int breaks() const { return breaks_; }

 private:
  std::string address_;
  std::atomic<int> breaks_ = 0;
  std::jthread thread_;
};

}  // namespace clickmill
