#include "launch/roles.h"

#include <cstring>

#include <fcntl.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/os/role_log.h"
#include "base/text/text.h"
#include "net/join_file.h"
#include "store/manifest.h"

namespace clickmill {

Roles::~Roles() {
  for (const Role& role : roles_) {
    if (role.child) role.child->signal(SIGKILL);  // All at once, before any is waited for.
  }
}

void Roles::start(const std::string& name, ChildOptions options, bool restartable) {
  options.environment.push_back(fmt::format("{}={}", kSecretVariable, plan_.secret()));
  Role& role = roles_.emplace_back();
  role.name = name;
  role.options = std::move(options);
  role.restartable = restartable;
  launch(role);
}

void Roles::launch(Role& role) {
  int ends[2] = {-1, -1};
  if (::pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
    throw failure("cannot start {}: {}", role.name, errno_text());
  role.heartbeat.emplace(ends[0], "pipe");
  const File theirs(ends[1], "pipe");
  ChildOptions options = role.options;
  options.inherit("--heartbeat-fd", theirs.descriptor());
  options.add("--restarts", std::to_string(role.restarts));
  role.child.emplace(options);
  role.silence = {};
  role.frozen = false;
}

void Roles::pass_on(int signal) {
  if (signal == 0) return;
  if (signal != kSaveSignal) {
    // timeout(1) signals a process and then its group, which must count as one interrupt.
    if (interrupt_ != 0 && Clock::now() - interrupted_at_ > 5 * kTick) throw interruption(signal);
    if (std::exchange(interrupt_, signal) == 0) interrupted_at_ = Clock::now();
  }
  for (const Role& role : roles_)
    role.child->signal(signal == kSaveSignal ? kSaveSignal : kInterruptSignal);
}

void Roles::check_heartbeat(Role& role) const {
  char signs[256];
  for (ssize_t count = 0; (count = ::read(role.heartbeat->descriptor(), signs, sizeof(signs))) > 0;
       ++role.beats) {
    if (std::memchr(signs, Heartbeat::kFarewell, count) != nullptr) role.said_farewell = true;
  }
  // Loading the program takes a while on a busy host.
  const double allowed =
      role.beats > 0 ? plan_.welcome().timeout() : std::max(20.0, plan_.welcome().timeout());
  if (role.silence.after(role.beats).count() <= allowed) return;
  role.frozen = true;
  role.child->signal(SIGKILL);
}

void Roles::wait(const Interrupts& interrupts,
                 const std::function<bool(const std::string&)>& is_over) {
  while (!roles_.empty()) {
    pass_on(interrupts.wait(kTick));
    for (auto role = roles_.begin(); role != roles_.end();) {
      const std::optional<int> status = role->child->status();
      check_heartbeat(*role);
      if (status && is_over && is_over(role->name)) return;
      // During an interrupt, the others may still be able to save.
      if (status && *status != 0 && interrupt_ == 0 &&
          !(role->said_farewell && WIFSIGNALED(*status))) {
        interrupts.check();
        revive(*role, *status);
      } else if (status) {
        role = roles_.erase(role);
        continue;
      }
      ++role;
    }
  }
}

void Roles::revive(Role& role, int status) {
  if (!WIFSIGNALED(status) && WEXITSTATUS(status) > kExitSignalBase)
    throw interruption(WEXITSTATUS(status) - kExitSignalBase);
  if (!WIFSIGNALED(status))
    throw Error(WEXITSTATUS(status),
                fmt::format("{} ended with exit code {}", role.name, WEXITSTATUS(status)));
  // The reader of the predictions has closed the pipe.
  if (WTERMSIG(status) == SIGPIPE) throw Error(kExitSignalBase + SIGPIPE, "");
  const std::string fate =
      role.frozen ? fmt::format("was frozen for {} s", plan_.welcome().timeout())
                  : fmt::format("died: {}{}", ::strsignal(WTERMSIG(status)),
                                WTERMSIG(status) == SIGKILL ? " (is the host out of memory?)" : "");
  if (!role.restartable) throw failure("the {} {}", role.name, fate);

  const Path out = plan_.welcome().out();
  std::error_code none;
  if (const auto saved = std::filesystem::last_write_time(out / kResumeName, none);
      !out.empty() && std::exchange(last_checkpoint_, saved) != saved) {
    for (Role& each : roles_) each.recent_deaths = 0;
  }
  const Path log = out.empty() ? Path() : log_file(out, role.name);
  append_to_log(log, fmt::format("process {} {}\n", role.child->pid(), fate));
  if (++role.recent_deaths > plan_.max_restarts()) {
    if (const std::string lines = last_lines_of(log); !lines.empty())
      tell_user(fmt::format("The end of {}:\n{}", printable(log.string()), lines));
    throw failure(
        "{} {}; it has been lost {} with no checkpoint between, and cluster.max_restarts is {}",
        role.name, fate, count_of(role.recent_deaths, "time"), plan_.max_restarts());
  }
  tell_user(fmt::format("{} {}; starting it again\n", role.name, fate));
  ++role.restarts;
  role.beats = 0;
  launch(role);
}

}  // namespace clickmill
