#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "base/os/file.h"
#include "base/os/liveness.h"

namespace clickmill {

// A client's socket, buffered both ways. Every read counts against a byte allowance and a deadline,
// so no client can hold memory or a thread for long.
class Connection {
 public:
  explicit Connection(int socket) : socket_(socket, "a client") {}

  // False if the client leaves, stays idle too long, or `stopping` comes true first.
  bool wait_for_request(Seconds idle, const std::atomic<bool>& stopping);
  void allow(size_t bytes, Clock::time_point deadline) {
    allowance_ = bytes;
    deadline_ = deadline;
  }

  // As recv().
  ssize_t read(char* into, size_t size);
  void write(std::string_view bytes) { unsent_ += bytes; }
  // Sends what write() buffered. False if the client has gone, or does not take it all by the
  // deadline.
  bool flush();
  // Discards incoming bytes before a close. A socket that is closed with bytes unread is reset, and
  // its client may never see the answer.
  void drain();

 private:
  bool wait(short event, Clock::time_point until) const;
  bool refill();

  File socket_;
  std::vector<char> buffer_ = std::vector<char>(64 << 10);
  std::string_view unread_;
  std::string unsent_;
  size_t allowance_ = 0;
  Clock::time_point deadline_;
};

}  // namespace clickmill
