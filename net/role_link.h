#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>

#include "base/os/mailbox.h"
#include "base/queue.h"
#include "net/channel.h"
#include "net/join_file.h"
#include "proto/control.pb.h"

namespace clickmill {

// How a role finds its job.
struct RoleOptions {
  std::string join;  // For find_join_info().
  double join_timeout = 60;
  std::string name;
  int threads = 1;
  Heartbeat heartbeat;
  int restarts = 0;
};

// A server's or worker's connection to the scheduler. The main thread services the connection while
// a second thread runs the commands, so heartbeats continue however long a command takes.
//
// A role that is told to restart, or loses the scheduler, replaces its process with a new one that
// joins again. So nothing of an abandoned attempt survives, whatever its threads were doing.
class RoleLink {
 public:
  // Returns once the scheduler has admitted the role.
  RoleLink(RoleOptions options, pb::Hello::Role role);

  // Runs each command through `carry_out`, and ends the process when told to stop. If a command
  // throws, the scheduler is told and ends the job, so that the user sees one message however many
  // roles fail.
  [[noreturn]] void run_commands(const std::function<pb::Reply(const pb::Command&)>& carry_out);

  // Any thread may call the rest.
  void report(pb::Report report) { outbox_.post(std::move(report)); }
  std::optional<pb::Assignment> next_assignment(std::chrono::milliseconds timeout) {
    return assignments_.pop(timeout);
  }
  bool pausing() const { return pausing_; }

  // Throws unless this host sees the job's output folder, and these files.
  void check_paths(const google::protobuf::RepeatedPtrField<pb::Layout>& files = {}) const;

  const pb::Welcome& welcome() const { return welcome_; }
  const std::string& scheduler_address() const { return address_; }
  Security shard_security() const { return {join_info_.secret, !welcome_.unencrypted_shards()}; }

 private:
  void find_scheduler();
  void work(const std::function<pb::Reply(const pb::Command&)>& carry_out);
  void serve_connection();
  void take(pb::Command command);
  void pass_on_signals();
  [[noreturn]] void stop(const pb::Failure& why);

  RoleOptions options_;
  pb::Hello::Role role_;
  JoinInfo join_info_;
  std::string address_;
  std::optional<Network> network_;
  std::optional<Channel> channel_;
  pb::Welcome welcome_;
  bool leaving_ = false;
  Clock::time_point tick_at_;
  Mailbox<pb::Report> outbox_;
  Queue<pb::Command> commands_;
  Queue<pb::Assignment> assignments_;
  std::atomic<bool> pausing_ = false;
  std::atomic<bool> lost_a_server_ = false;
};

}  // namespace clickmill
