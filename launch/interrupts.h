#pragma once

#include <csignal>

namespace clickmill {

// While one exists, Ctrl-C and its kin wait until they are asked for, and then come as an Error
// with exit code 128 + signal. So destructors run, and nothing half-written is left behind.
class Interrupts {
 public:
  Interrupts();
  Interrupts(const Interrupts&) = delete;
  Interrupts& operator=(const Interrupts&) = delete;
  ~Interrupts();

  void check() const;
  // Returns when a child process may have ended.
  void wait_for_child() const;

 private:
  sigset_t stops_{};
  sigset_t stops_and_children_{};
  sigset_t before_{};
};

}  // namespace clickmill
