#pragma once

#include <functional>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "metrics/run_log.h"
#include "scheduler/membership/control_server.h"

namespace clickmill {

struct Member {
  std::string peer;
  pb::Hello hello;
  int id = -1;               // Among those of its role. It is given when it starts to take part.
  bool dispensable = false;  // Whether the job can carry on if it is lost.
  bool on_trial = false;     // Whether a failure ends only this member.
  bool leaving = false;
  pb::Gpus gpus;           // Those that a worker can see, if the job uses any.
  std::optional<int> gpu;  // The position of the one that it was given.

  const std::string& name() const { return hello.name(); }
};

// The loss of a member that held part of the model. The job must go back to a checkpoint.
class Rollback : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The job's servers and workers, as the scheduler gives them orders. A member's failure, or a
// Rollback, is thrown from whichever call is waiting.
class Members {
 public:
  using Role = pb::Hello::Role;

  // What goes on while orders are being carried out.
  struct Listener {
    std::function<void(const Member&, pb::Report&)> on_report;  // A Reply too.
    std::function<void(const Member&)> on_loss;                 // Of a dispensable one.
    std::function<void()> on_turn;                              // After each event, and each tick.
  };

  // It borrows both.
  Members(ControlServer& control_server, RunLog& log, Seconds join_timeout)
      : control_server_(control_server), log_(log), join_timeout_(join_timeout) {}

  // Waits for newcomers. With `make_do`, one worker is enough once the others have had a moment.
  void gather(size_t workers, size_t servers, bool make_do);
  size_t newcomers(Role role) const { return waiting_[role].size(); }
  // Has the first of them take part.
  Member& enlist(Role role);
  std::list<Member>& of(Role role) { return active_[role]; }  // The oldest first.

  void command(const Member& member, const pb::Command& command);
  void command_all(Role role, const pb::Command& command);
  // The answers to the orders given since the last call, in order, less those of lost members.
  std::vector<pb::Reply> wait(const Listener& listener = {});
  // For an order that has no answer.
  void tell(const Member& member, const pb::Command& command) {
    control_server_.send(member.peer, command);
  }

  void release_leavers();
  // Has all that take part start afresh, and come back as newcomers.
  void dismiss_all();

  ControlServer& control_server() { return control_server_; }
  RunLog& log() { return log_; }
  uint32_t restarts() const;

 private:
  void take_event(const Listener& listener);
  void take_from(std::list<Member>& list, std::list<Member>::iterator member,
                 ControlServer::Event& event, const Listener& listener);

  ControlServer& control_server_;
  RunLog& log_;
  Seconds join_timeout_;
  bool started_ = false;
  std::list<Member> waiting_[2];
  std::list<Member> active_[2];
  int next_id_[2] = {};
  std::vector<std::string> commanded_;
  std::map<std::string, std::optional<pb::Reply>> answers_;
  size_t unanswered_ = 0;
  std::map<std::string, uint32_t> restarts_;  // By name.
};

}  // namespace clickmill
