#include "launch/child.h"

#include <csignal>
#include <cstdlib>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/file.h"

namespace clickmill {
namespace {

std::vector<std::string> environment_for(const ChildOptions& options) {
  std::vector<std::string> variables;
  for (char** each = environ; *each != nullptr; ++each) {
    // With these, a child would take itself for a rank of the MPI job.
    const std::string_view variable = *each;
    if (variable.starts_with("OMPI_") || variable.starts_with("PMI")) continue;
    if (!variable.starts_with("CLICKMILL_SECRET=")) variables.emplace_back(variable);
  }
  // Of two with one name, getenv() finds the first.
  variables.insert(variables.end(), options.environment.begin(), options.environment.end());
  return variables;
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

void die_with_parent(pid_t parent) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != parent) std::_Exit(kExitFailure);  // It ended just before.
}

Child::Child(const ChildOptions& options) {
  std::vector<std::string> arguments = options.arguments;
  arguments.insert(arguments.begin(), std::filesystem::read_symlink("/proc/self/exe"));
  std::vector<std::string> environment = environment_for(options);
  const std::vector<char*> argv = pointers_to(arguments);
  const std::vector<char*> envp = pointers_to(environment);
  const pid_t parent = ::getpid();

  pid_ = ::fork();
  if (pid_ < 0) throw failure("cannot start a {}: {}", options.arguments[0], errno_text());
  if (pid_ > 0) return;

  die_with_parent(parent);
  if (options.own_group) ::setpgid(0, 0);
  std::signal(SIGINT, SIG_IGN);  // Ctrl-C is for the supervisor to act on.
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  for (const int descriptor : options.descriptors) ::fcntl(descriptor, F_SETFD, 0);
  if (options.standard_output >= 0) ::dup2(options.standard_output, STDOUT_FILENO);
  ::execve(argv[0], argv.data(), envp.data());
  std::_Exit(127);
}

Child::~Child() {
  kill();
  if (!status_) ::waitpid(pid_, nullptr, 0);
}

void Child::kill() const {
  if (!status_) ::kill(pid_, SIGKILL);
}

std::optional<int> Child::status() {
  int status = 0;
  if (!status_ && ::waitpid(pid_, &status, WNOHANG) == pid_) status_ = status;
  return status_;
}

}  // namespace clickmill
