// Heartbeats, timeouts and signals. A role is one process of a job (scheduler, server or worker),
// and its supervisor is the process that started it.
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

// A supervisor forwards the signals that it receives as these two. Roles can then ignore the
// signals from a terminal or Slurm, which reach every process.
inline constexpr int kSaveSignal = SIGUSR1;
inline constexpr int kInterruptSignal = SIGUSR2;

// Measures how long a peer has shown no sign of life. Time in which this process did not run, as
// after Ctrl-Z, is not held against the peer.
class SilenceTimer {
 public:
  // Returns the length of the silence so far. `signs` is any counter that grows while the peer
  // lives. Call this every tick.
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

// A role's end of the heartbeat pipe to its supervisor, if it has a supervisor.
struct Heartbeat {
  static constexpr char kBeat = '.';
  static constexpr char kFarewell = '!';  // The role's work is over, however it now exits.

  int descriptor = -1;

  bool supervised() const { return descriptor >= 0; }
  bool send(char sign = kBeat) const { return supervised() && ::write(descriptor, &sign, 1) == 1; }
};

// The signals that ask a job to stop.
inline sigset_t stop_signals() {
  sigset_t stops;
  sigemptyset(&stops);
  sigaddset(&stops, SIGINT);
  sigaddset(&stops, SIGTERM);
  struct sigaction hangup {};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaddset(&stops, SIGHUP);  // nohup ignores SIGHUP.
  return stops;
}

// Consumes and returns one of `signals` that is blocked and pending, or returns 0.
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
