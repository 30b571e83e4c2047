#pragma once

#include <chrono>
#include <csignal>

namespace clickmill {

// While this object exists, stop signals such as Ctrl-C are blocked, and check() throws a pending
// one as an Error with exit code 128 + signal. So destructors run, and nothing half-written is left
// behind.
class Interrupts {
 public:
  Interrupts();
  Interrupts(const Interrupts&) = delete;
  Interrupts& operator=(const Interrupts&) = delete;
  ~Interrupts();

  void check() const;
  // Returns the signal of an interrupt or of a request to save; or 0 at the timeout, or when a
  // child process may have ended.
  int wait(std::chrono::milliseconds timeout) const;

 private:
  sigset_t stops_{};
  sigset_t awaited_{};
  sigset_t before_{};
};

}  // namespace clickmill
