// How one process tells that another is alive.
#pragma once

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <utility>

#include <unistd.h>

namespace clickmill {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

// How often a process looks at its signals and its peers.
inline constexpr std::chrono::milliseconds kTick{100};

// A supervisor passes its own signals on as these, so that a terminal's or Slurm's, which reach
// every process, can be ignored.
inline constexpr int kSaveSignal = SIGUSR1;
inline constexpr int kInterruptSignal = SIGUSR2;

// How long a peer has given no sign. Time in which we did not run ourselves, as after Ctrl-Z, is
// not held against it.
class Silence {
 public:
  // `signs` is any count that grows while the peer lives. Call it every tick.
  Seconds after(uint64_t signs) {
    const Clock::time_point now = Clock::now();
    length_ += std::min<Seconds>(now - std::exchange(looked_, now), 5 * kTick);
    if (std::exchange(signs_, signs) != signs) length_ = {};
    return length_;
  }

 private:
  Clock::time_point looked_ = Clock::now();
  uint64_t signs_ = 0;
  Seconds length_{};
};

// A role's end of a pipe to its supervisor, if it has one.
struct Heartbeat {
  static constexpr char kBeat = '.';
  static constexpr char kFarewell = '!';  // Its work is over, however it now ends.

  int descriptor = -1;

  bool supervised() const { return descriptor >= 0; }
  bool send(char sign = kBeat) const { return supervised() && ::write(descriptor, &sign, 1) == 1; }
};

// Those that ask a job to end.
inline sigset_t stop_signals() {
  sigset_t stops;
  sigemptyset(&stops);
  sigaddset(&stops, SIGINT);
  sigaddset(&stops, SIGTERM);
  struct sigaction hangup {};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaddset(&stops, SIGHUP);  // As it is under nohup.
  return stops;
}

// Takes one that is blocked and pending, and returns it, or 0.
inline int take_any_signal(const sigset_t& signals) {
  const timespec now{};
  return std::max(0, sigtimedwait(&signals, nullptr, &now));
}

inline bool take_signal(int signal) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  return take_any_signal(only) != 0;
}

}  // namespace clickmill
