#include "serve/connection.h"

#include <cerrno>

#include <poll.h>
#include <sys/socket.h>

namespace clickmill {

bool Connection::wait(short event, Clock::time_point until) const {
  pollfd watched{socket_.descriptor(), event, 0};
  for (;;) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(until - Clock::now());
    if (left.count() <= 0) return false;
    if (::poll(&watched, 1, static_cast<int>(left.count())) > 0) return true;
  }
}

bool Connection::wait_for_request(Seconds idle, const std::atomic<bool>& stopping) {
  const Clock::time_point began = Clock::now();
  while (unread_.empty() && !wait(POLLIN, Clock::now() + 2 * kTick)) {
    if (stopping || Clock::now() - began > idle) return false;
  }
  return true;
}

bool Connection::refill() {
  if (!flush()) return false;  // The client may be waiting for "100 Continue".
  while (Clock::now() < deadline_) {
    const ssize_t got = ::recv(socket_.descriptor(), buffer_.data(), buffer_.size(), MSG_DONTWAIT);
    if (got >= 0) unread_ = {buffer_.data(), static_cast<size_t>(got)};
    if (got >= 0 || errno != EAGAIN) return got > 0;
    wait(POLLIN, deadline_);
  }
  return false;
}

ssize_t Connection::read(char* into, size_t size) {
  if (allowance_ == 0 || (unread_.empty() && !refill())) return -1;
  size = unread_.copy(into, std::min(size, allowance_));
  unread_.remove_prefix(size);
  allowance_ -= size;
  return static_cast<ssize_t>(size);
}

bool Connection::flush() {
  const std::string bytes = std::exchange(unsent_, {});
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t sent =
        ::send(socket_.descriptor(), rest.data(), rest.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent < 0 && (errno != EAGAIN || !wait(POLLOUT, deadline_))) return false;
    rest.remove_prefix(std::max<ssize_t>(0, sent));
  }
  return true;
}

void Connection::drain() {
  ::shutdown(socket_.descriptor(), SHUT_WR);
  while (wait(POLLIN, std::min(deadline_, Clock::now() + 5 * kTick)) && refill()) {
  }
}

}  // namespace clickmill
