#include "launch/interrupts.h"

#include "base/error.h"
#include "base/os/liveness.h"

namespace clickmill {

Interrupts::Interrupts() {
  stops_ = stop_signals();
  awaited_ = stops_;
  sigaddset(&awaited_, SIGCHLD);
  sigaddset(&awaited_, kSaveSignal);
  std::signal(SIGCHLD, SIG_DFL);  // If it were ignored, children would leave no status.
  pthread_sigmask(SIG_BLOCK, &awaited_, &before_);
}

Interrupts::~Interrupts() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

void Interrupts::check() const {
  if (const int signal = take_any_signal(stops_)) throw interruption(signal);
}

int Interrupts::wait(std::chrono::milliseconds timeout) const {
  const timespec span{timeout.count() / 1000, timeout.count() % 1000 * 1'000'000};
  const int signal = sigtimedwait(&awaited_, nullptr, &span);
  return signal > 0 && signal != SIGCHLD ? signal : 0;
}

}  // namespace clickmill
