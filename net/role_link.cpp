#include "net/role_link.h"

#include <cstdlib>
#include <thread>

#include <fmt/format.h>
#include <glog/logging.h>
#include <unistd.h>

#include "base/error.h"
#include "base/os/process.h"
#include "base/os/role_log.h"
#include "base/text/text.h"
#include "net/addresses.h"
#include "proto/failure.h"

namespace clickmill {
namespace {

[[noreturn]] void start_afresh(std::string_view why) {
  LOG(WARNING) << "starting afresh: " << why;
  replace_process();
}

}  // namespace

RoleLink::RoleLink(RoleOptions options, pb::Hello::Role role)
    : options_(std::move(options)), role_(role) {
  find_scheduler();
  pb::Report report;
  pb::Hello& hello = *report.mutable_hello();
  hello.set_role(role);
  hello.set_version(CLICKMILL_VERSION);
  hello.set_threads(options_.threads);
  hello.set_name(options_.name);
  hello.set_supervised(options_.heartbeat.supervised());
  hello.set_restarts(options_.restarts);
  channel_->send(report);
  while (welcome_.timeout() == 0) serve_connection();
  channel_->set_patience(Seconds(welcome_.timeout()));
  if (!welcome_.out().empty()) keep_role_log_in(log_file(welcome_.out(), options_.name));
  LOG(INFO) << options_.name << " has joined " << address_ << " as process " << ::getpid();
}

// Only the job's own scheduler can answer, since no other has the secret.
void RoleLink::find_scheduler() {
  std::vector<Channel> tries;
  for (SilenceTimer waited; waited.after(0).count() < options_.join_timeout;) {
    options_.heartbeat.send();
    if (const int signal = options_.heartbeat.supervised()
                               ? (take_signal(kInterruptSignal) ? SIGTERM : 0)
                               : take_any_signal(stop_signals())) {
      throw Error(kExitSignalBase + signal, "");
    }
    if (JoinInfo now = find_join_info(options_.join); now != join_info_) {
      join_info_ = std::move(now);
      tries.clear();
      network_.emplace(Security{join_info_.secret});
      for (const std::string& address : join_info_.addresses) {
        tries.push_back(Channel::connect(*network_, address));
        tries.back().set_linger(false);
      }
    }
    if (tries.empty()) std::this_thread::sleep_for(kTick);
    for (size_t i = 0; i < tries.size(); ++i) {
      tries[i].receive(std::chrono::milliseconds(5));
      if (tries[i].messages_from() == 0) continue;
      address_ = join_info_.addresses[i];
      channel_.emplace(std::move(tries[i])).set_linger(true);
      return channel_->set_patience(Seconds(options_.join_timeout));
    }
  }
  if (join_info_.addresses.empty()) {
    throw failure("after {} s, no job runs in {}", options_.join_timeout, options_.join);
  }
  throw failure(
      "after {} s, {} on host {} has no answer from a scheduler at {}; it is down or out of reach, "
      "or has another secret",
      options_.join_timeout, options_.name, host_name(), fmt::join(join_info_.addresses, " or "));
}

void RoleLink::check_paths(const google::protobuf::RepeatedPtrField<pb::Layout>& files) const {
  const auto refuse = [&](const std::string& path, const char* how) {
    throw bad_input("{}: {} on host {} {}; every host needs the data and --out at the same paths",
                    path, options_.name, host_name(), how);
  };
  const std::string& out = welcome_.out();
  if (!out.empty() && ::access(join_file_path(out).c_str(), F_OK) != 0)
    refuse(out, "cannot see the job's folder");
  if (!out.empty() && ::access(out.c_str(), W_OK) != 0) refuse(out, "cannot write there");
  for (const pb::Layout& file : files) {
    if (::access(file.path().c_str(), R_OK) != 0) refuse(file.path(), "cannot see it");
    if (std::filesystem::file_size(file.path()) < file.stored_bytes())
      refuse(file.path(), "sees a shorter file there");
  }
}

void RoleLink::run_commands(const std::function<pb::Reply(const pb::Command&)>& carry_out) {
  std::thread([&] { work(carry_out); }).detach();
  for (;;) serve_connection();
}

void RoleLink::work(const std::function<pb::Reply(const pb::Command&)>& carry_out) {
  while (const std::optional<pb::Command> command = commands_.pop()) {
    if (command->has_save()) LOG(INFO) << "saving to " << command->save();
    if (command->has_load()) LOG(INFO) << "loading " << command->load().manifest().checkpoint();
    pb::Report answer;
    try {
      *answer.mutable_reply() = carry_out(*command);
    } catch (const PeerLost& error) {
      LOG(WARNING) << error.what();
      lost_a_server_ = true;
      return;
    } catch (const std::exception& error) {
      LOG(WARNING) << error.what();
      *answer.mutable_failure() = to_failure(error);
    }
    report(answer);
  }
}

void RoleLink::serve_connection() {
  try {
    for (const pb::Report& each : outbox_.take_all()) channel_->send(each);
    const std::optional<Packet> packet = channel_->receive(kTick, outbox_.descriptor());
    if (pb::Command command; packet && packet->parse(command)) take(std::move(command));
  } catch (const PeerLost& error) {
    start_afresh(error.what());
  }
  if (Clock::now() < tick_at_) return;
  tick_at_ = Clock::now() + kTick;
  options_.heartbeat.send();
  pass_on_signals();
  if (lost_a_server_) start_afresh("a server is lost");
}

void RoleLink::take(pb::Command command) {
  if (command.has_stop()) stop(command.stop());
  if (command.restart()) start_afresh("the job goes back to its last checkpoint");
  if (command.has_welcome()) {
    welcome_ = command.welcome();
  } else if (command.has_assignment()) {
    assignments_.push(std::move(*command.mutable_assignment()));
  } else if (command.pause()) {
    pausing_ = true;
  } else {
    // The last command has been answered, so any queued assignments are left over from it.
    while (next_assignment({})) {
    }
    pausing_ = false;
    commands_.push(std::move(command));
  }
}

// A role that was started by hand leaves gracefully on the first signal, and exits at once on the
// second. No job can go on without one of its servers, so a server asks the job to save and stop.
void RoleLink::pass_on_signals() {
  pb::Report wish;
  if (take_signal(kInterruptSignal)) wish.set_interrupted(true);
  if (const int signal = options_.heartbeat.supervised() ? 0 : take_any_signal(stop_signals())) {
    if (std::exchange(leaving_, true)) std::_Exit(kExitSignalBase + signal);
    role_ == pb::Hello::SERVER ? wish.set_interrupted(true) : wish.set_leaving(true);
  }
  if (wish.kind_case() != pb::Report::KIND_NOT_SET) channel_->send(wish);
}

void RoleLink::stop(const pb::Failure& why) {
  LOG(INFO) << "stopped" << (why.message().empty() ? "" : ": ") << why.message();
  if (why.exit_code() != 0) tell_user(fmt::format("clickmill: {}\n", printable(why.message())));
  options_.heartbeat.send(Heartbeat::kFarewell);
  pb::Report goodbye;
  goodbye.set_goodbye(true);
  channel_->send(goodbye);
  channel_.reset();
  network_.reset();
  std::_Exit(why.exit_code());
}

}  // namespace clickmill
