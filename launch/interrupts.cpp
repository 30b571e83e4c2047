#include "launch/interrupts.h"

#include "core/base/error.h"

namespace clickmill {
namespace {

void throw_if_stop(int signal) {
  if (signal > 0 && signal != SIGCHLD) throw Error(kExitSignalBase + signal, "interrupted");
}

}  // namespace

Interrupts::Interrupts() {
  sigemptyset(&stops_);
  sigaddset(&stops_, SIGINT);
  sigaddset(&stops_, SIGTERM);
  struct sigaction hangup {};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaddset(&stops_, SIGHUP);  // As it is under nohup.
  stops_and_children_ = stops_;
  sigaddset(&stops_and_children_, SIGCHLD);
  std::signal(SIGCHLD, SIG_DFL);  // If it were ignored, children would leave no status.
  pthread_sigmask(SIG_BLOCK, &stops_and_children_, &before_);
}

Interrupts::~Interrupts() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

void Interrupts::check() const {
  const timespec now{};
  throw_if_stop(sigtimedwait(&stops_, nullptr, &now));
}

void Interrupts::wait_for_child() const {
  throw_if_stop(sigwaitinfo(&stops_and_children_, nullptr));
}

}  // namespace clickmill
