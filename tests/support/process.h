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
  int exit_code;  // The negated signal number, if a signal killed the process.
  std::string out;
  std::string err;

  // Returns standard output. If the process failed, throws with its standard error.
  const std::string& output() const;
  nlohmann::json json() const { return nlohmann::json::parse(output()); }
};

// A child process, which the destructor kills and reaps. Every wait throws at its deadline.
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

// A process that is watched through a pidfd, so that a reused pid cannot be mistaken for it.
struct Descendant {
  pid_t pid;
  std::string role;  // Its first argument.
  File handle;

  bool ends_by(std::chrono::steady_clock::time_point deadline) const;
};

// Returns nullopt if the process has gone.
std::optional<Descendant> watch_process(pid_t pid);
std::vector<Descendant> descendants_of(pid_t ancestor);

}  // namespace clickmill
