#include "launch/child.h"

#include <csignal>
#include <cstdlib>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/os/file.h"
#include "base/os/process.h"
#include "net/join_file.h"

namespace clickmill {
namespace {

std::vector<std::string> environment_for(const ChildOptions& options) {
  std::vector<std::string> variables;
  for (char** each = environ; *each != nullptr; ++each) {
    // With these, a child would take itself for a rank of the MPI job.
    const std::string_view variable = *each;
    if (variable.starts_with("OMPI_") || variable.starts_with("PMI")) continue;
    if (!variable.starts_with(kSecretVariable)) variables.emplace_back(variable);
  }
  // Of two with one name, getenv() finds the first.
  variables.insert(variables.end(), options.environment.begin(), options.environment.end());
  return variables;
}

}  // namespace

void die_with_parent(pid_t parent) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != parent) std::_Exit(kExitFailure);  // It ended just before.
}

Child::Child(const ChildOptions& options) {
  std::vector<std::string> arguments = options.arguments;
  arguments.insert(arguments.begin(), std::filesystem::read_symlink(kThisProgram));
  std::vector<std::string> environment = environment_for(options);
  const std::vector<char*> argv = pointers_to(arguments);
  const std::vector<char*> envp = pointers_to(environment);
  const pid_t parent = ::getpid();

  pid_ = ::fork();
  if (pid_ < 0) throw failure("cannot start a {}: {}", options.arguments[0], errno_text());
  if (pid_ > 0) return;

  die_with_parent(parent);
  if (options.own_group) ::setpgid(0, 0);
  block_role_signals();
  for (const int descriptor : options.descriptors) ::fcntl(descriptor, F_SETFD, 0);
  if (options.standard_output >= 0) ::dup2(options.standard_output, STDOUT_FILENO);
  ::execve(kThisProgram, argv.data(), envp.data());
  std::_Exit(127);
}

Child::~Child() {
  signal(SIGKILL);
  if (!status_) ::waitpid(pid_, nullptr, 0);
}

void Child::signal(int number) const {
  if (!status_) ::kill(pid_, number);
}

std::optional<int> Child::status() {
  int status = 0;
  if (!status_ && ::waitpid(pid_, &status, WNOHANG) == pid_) status_ = status;
  return status_;
}

}  // namespace clickmill
