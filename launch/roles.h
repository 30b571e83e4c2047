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

// The processes of one supervisor. One that dies is started again, and one that is frozen is killed
// first. None outlives this object.
class Roles {
 public:
  // It borrows the plan.
  explicit Roles(const pb::Plan& plan) : plan_(plan) {}
  Roles(const Roles&) = delete;
  Roles& operator=(const Roles&) = delete;
  ~Roles();

  void start(const std::string& name, ChildOptions options, bool restartable = true);

  // Returns when all have ended, or `is_over` holds after one has. It throws if a role fails or
  // keeps dying. An interrupt is passed on, so that the job can save; a second one is thrown at
  // once.
  void wait(const Interrupts& interrupts,
            const std::function<bool(const std::string& name)>& is_over = nullptr);

  int interrupt() const { return interrupt_; }  // Its signal, or 0.

 private:
  struct Role {
    std::string name;
    ChildOptions options;
    bool restartable;
    std::optional<Child> child;
    std::optional<File> heartbeat;
    uint64_t beats = 0;
    Silence silence;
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
