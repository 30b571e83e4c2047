#pragma once

#include <functional>
#include <list>
#include <optional>
#include <string>

#include "base/os/liveness.h"
#include "launch/child.h"
#include "launch/interrupts.h"
#include "proto/control.pb.h"

namespace clickmill {

// The role processes (scheduler, servers and workers) that one supervisor runs. A process that dies
// is restarted, and a frozen one is killed first. None outlives this object.
class Roles {
 public:
  // It borrows the plan.
  explicit Roles(const pb::Plan& plan) : plan_(plan) {}
  Roles(const Roles&) = delete;
  Roles& operator=(const Roles&) = delete;
  ~Roles();

  void start(const std::string& name, ChildOptions options, bool restartable = true);

  // Returns when all roles have ended, or when one ends and `is_over` returns true for it. Throws
  // if a role fails or keeps dying. The first interrupt is forwarded to the roles, so that the job
  // can save; a second is thrown at once.
  void wait(const Interrupts& interrupts,
            const std::function<bool(const std::string& name)>& is_over = nullptr);

  int interrupt() const { return interrupt_; }  // The signal that interrupted the job, or 0.

 private:
  struct Role {
    std::string name;
    ChildOptions options;
    bool restartable;
    std::optional<Child> child;
    std::optional<File> heartbeat;
    uint64_t beats = 0;
    SilenceTimer silence;
    bool said_farewell = false;
    bool frozen = false;
    int restarts = 0;
    uint32_t recent_deaths = 0;  // Since the last checkpoint.
  };

  static void launch(Role& role);
  void pass_on(int signal);
  void check_heartbeat(Role& role) const;
  void revive(Role& role, int status);

  const pb::Plan& plan_;
  std::list<Role> roles_;
  int interrupt_ = 0;
  Clock::time_point interrupted_at_;
  std::filesystem::file_time_type last_checkpoint_;
};

}  // namespace clickmill
