#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>
#include <sys/syscall.h>
#include <sys/types.h>

#include "tests/support/files.h"

// On a host with an older glibc, conda's compiler comes with headers from before Linux 5.3.
#ifndef SYS_pidfd_open
#define SYS_pidfd_send_signal 424
#define SYS_pidfd_open 434
#endif

namespace clickmill {

struct Finished {
  int exit_code;  // Minus the signal, if one killed it.
  std::string out;
  std::string err;

  // Throws, with standard error, unless it succeeded.
  const std::string& output() const;
  nlohmann::json json() const { return nlohmann::json::parse(output()); }
};

// A real process, which is killed and reaped when this ends. Every wait throws at its deadline.
class Process {
 public:
  explicit Process(Words command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  void wait_for_message(std::string_view text);
  void wait_for_output();
  Finished wait();

 private:
  void read_until(const std::function<bool()>& done);

  pid_t pid_ = 0;
  std::vector<File> pipes_;
  std::string texts_[2];
  bool open_[2] = {true, true};
};

// The build that scripts/sanitize runs in place of the usual one, or null.
const char* sanitized_program();
Words clickmill_command(const Words& arguments);
Words mpirun_command(int ranks, const Words& arguments);
inline Finished run_clickmill(const Words& arguments) {
  return Process(clickmill_command(arguments)).wait();
}

// A process that is watched through a descriptor, so that its id cannot pass to another.
struct Descendant {
  pid_t pid;
  std::string role;  // Its first argument.
  File handle;

  bool ends_by(std::chrono::steady_clock::time_point deadline) const;
};

// Nothing if it has gone.
std::optional<Descendant> watch_process(pid_t pid);
std::vector<Descendant> descendants_of(pid_t ancestor);

}  // namespace clickmill
