#include "tests/support/process.h"

#include <algorithm>
#include <csignal>
#include <fstream>

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/os/liveness.h"

namespace clickmill {
namespace {

int milliseconds_until(Clock::time_point deadline) {
  const auto left = std::chrono::duration_cast<std::chrono::milliseconds>(deadline - Clock::now());
  return static_cast<int>(std::max<int64_t>(0, left.count()));
}

}  // namespace

const std::string& Finished::output() const {
  if (exit_code != 0) throw failure("exit code {}:\n{}", exit_code, err);
  return out;
}

Process::Process(Words command) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  std::vector<File> write_ends;
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    int ends[2];
    if (::pipe2(ends, O_CLOEXEC) != 0) throw failure("pipe: {}", errno_text());
    pipes_.emplace_back(ends[0], "pipe");
    write_ends.emplace_back(ends[1], "pipe");
    posix_spawn_file_actions_adddup2(&actions, ends[1], stream);
  }
  std::vector<char*> argv(command.size() + 1);
  std::ranges::transform(command, argv.begin(), [](std::string& word) { return word.data(); });
  errno = posix_spawnp(&pid_, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (pid_ == 0) throw failure("{}: {}", command[0], errno_text());
}

Process::~Process() {
  if (pid_ == 0) return;
  ::kill(pid_, SIGKILL);
  ::waitpid(pid_, nullptr, 0);
}

void Process::read_until(const std::function<bool()>& done) {
  const Clock::time_point deadline = Clock::now() + std::chrono::minutes(10);
  while (!done()) {
    pollfd watched[2];
    for (const int i : {0, 1}) watched[i] = {open_[i] ? pipes_[i].descriptor() : -1, POLLIN, 0};
    if ((!open_[0] && !open_[1]) || ::poll(watched, 2, milliseconds_until(deadline)) == 0) {
      throw failure("waited in vain for a process, which said:\n{}", texts_[1]);
    }
    for (const int i : {0, 1}) {
      if (watched[i].revents == 0) continue;
      char buffer[1 << 16];
      const ssize_t count = ::read(watched[i].fd, buffer, sizeof(buffer));
      open_[i] = count > 0;
      if (count > 0) texts_[i].append(buffer, count);
    }
  }
}

void Process::wait_for_message(std::string_view text) {
  read_until([&] { return texts_[1].find(text) != std::string::npos; });
}

void Process::wait_for_output() {
  read_until([&] { return !texts_[0].empty(); });
}

Finished Process::wait() {
  read_until([&] { return !open_[0] && !open_[1]; });
  int status = 0;
  ::waitpid(std::exchange(pid_, 0), &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), texts_[0], texts_[1]};
}

const char* sanitized_program() { return std::getenv("CLICKMILL_SANITIZED_PROGRAM"); }

Words clickmill_command(const Words& arguments) {
  return Words{sanitized_program() != nullptr ? sanitized_program() : CLICKMILL_PROGRAM} +
         arguments;
}

// Open MPI's own traffic stays in shared memory and on loopback.
Words mpirun_command(int ranks, const Words& arguments) {
  return Words{CLICKMILL_MPIRUN,
               "--allow-run-as-root",
               "--oversubscribe",
               "--mca",
               "btl",
               "self,vader",
               "--mca",
               "oob_tcp_if_include",
               "lo",
               "-np",
               std::to_string(ranks)} +
         clickmill_command(arguments);
}

bool Descendant::ends_by(Clock::time_point deadline) const {
  pollfd watched{handle.descriptor(), POLLIN, 0};
  return ::poll(&watched, 1, milliseconds_until(deadline)) == 1;
}

std::optional<Descendant> watch_process(pid_t pid) {
  const auto descriptor = static_cast<int>(::syscall(SYS_pidfd_open, pid, 0));
  if (descriptor < 0) return std::nullopt;
  std::ifstream arguments(fmt::format("/proc/{}/cmdline", pid));
  std::string role;
  std::getline(std::getline(arguments, role, '\0'), role, '\0');
  return Descendant{pid, role, File(descriptor, "pidfd")};
}

std::vector<Descendant> descendants_of(pid_t ancestor) {
  std::vector<Descendant> found;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    std::ifstream status(entry.path() / "status");
    std::string line;
    while (std::getline(status, line) && !line.starts_with("PPid:")) {
    }
    if (line != fmt::format("PPid:\t{}", ancestor)) continue;
    const pid_t pid = std::stoi(entry.path().filename());
    if (std::optional<Descendant> child = watch_process(pid)) found.push_back(std::move(*child));
    for (Descendant& further : descendants_of(pid)) found.push_back(std::move(further));
  }
  return found;
}

}  // namespace clickmill
