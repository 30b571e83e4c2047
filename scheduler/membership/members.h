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

// A server or worker that has joined the job.
struct Member {
  std::string peer;
  pb::Hello hello;
  int id = -1;               // Unique within its role, and -1 until it is enlisted.
  bool dispensable = false;  // Whether the job can carry on if it is lost.
  bool joining = false;      // Whether a failure ends only this member.
  bool leaving = false;
  pb::Gpus gpus;           // The GPUs that a worker can see, if the job uses any.
  std::optional<int> gpu;  // The index in `gpus` of the GPU that it was given.

  const std::string& name() const { return hello.name(); }
};

// Thrown on the loss of a member that held part of the model. The job must go back to a checkpoint.
class Rollback : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The job's servers and workers: the scheduler sends them commands and collects the replies here. A
// member's failure, or a Rollback, is thrown from whichever call is waiting.
class Members {
 public:
  using Role = pb::Hello::Role;

  // Callbacks that run while wait() collects replies.
  struct Listener {
    std::function<void(const Member&, pb::Report&)> on_report;  // Replies included.
    std::function<void(const Member&)> on_loss;                 // For a dispensable member.
    std::function<void()> on_turn;                              // After each event, and each tick.
  };

  // It borrows the control server and the log.
  Members(ControlServer& control_server, RunLog& log, Seconds join_timeout)
      : control_server_(control_server), log_(log), join_timeout_(join_timeout) {}

  // Waits for this many newcomers: members that have joined but are not yet enlisted. With
  // `accept_fewer`, one worker is enough once the others have had a few seconds.
  void gather(size_t workers, size_t servers, bool accept_fewer);
  size_t newcomers(Role role) const { return waiting_[role].size(); }
  // Makes the oldest newcomer of this role an active member.
  Member& enlist(Role role);
  std::list<Member>& of(Role role) { return active_[role]; }  // The oldest first.

  void command(const Member& member, const pb::Command& command);
  void command_all(Role role, const pb::Command& command);
  // Waits for the replies to the commands sent since the last call, and returns them in that order.
  // Lost members are left out.
  std::vector<pb::Reply> wait(const Listener& listener = {});
  // Sends a command that gets no reply.
  void tell(const Member& member, const pb::Command& command) {
    control_server_.send(member.peer, command);
  }

  void release_leavers();
  // Restarts all active members, which then join again as newcomers.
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
