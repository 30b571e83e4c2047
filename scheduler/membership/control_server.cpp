#include "scheduler/membership/control_server.h"

#include <algorithm>
#include <cstdlib>

#include <glog/logging.h>

#include "base/text/text.h"
#include "proto/failure.h"

namespace clickmill {

ControlServer::ControlServer(Channel channel, const pb::Welcome& welcome, Heartbeat heartbeat)
    : channel_(std::move(channel)),
      welcome_(welcome),
      heartbeat_(heartbeat),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void ControlServer::close(const pb::Failure& why) {
  pb::Command command;
  *command.mutable_stop() = why;
  send("", command);
  thread_.join();
}

void ControlServer::run(const std::stop_token& stop) {
  bool abandoned = false;
  for (Clock::time_point tick_at; !stop.stop_requested();) {
    for (const auto& [peer, command] : outbox_.take_all()) {
      if (peer.empty()) begin_closing(command.stop());
      if (!peers_.contains(peer) || closing_) continue;
      channel_.send_to(peer, command);
      if (command.has_stop()) expected_.erase(peers_[peer].hello.name());
      if (command.has_stop() || command.restart()) peers_.erase(peer);
    }
    if (interrupted_ && !unsaved_ && !closing_) {
      abandoned = true;
      begin_closing(to_failure(interruption()));
    }
    // After a failure nobody waits for stragglers: their supervisors are about to end.
    if (closing_ &&
        (expected_.empty() || closing_for_.after(0).count() >
                                  (closing_->exit_code() == 0 ? 2 * welcome_.timeout() : 0.5))) {
      break;
    }
    const std::optional<Packet> packet = channel_.receive(kTick, outbox_.descriptor());
    if (pb::Report report; packet && packet->parse(report)) take(packet->peer, std::move(report));
    if (Clock::now() < tick_at) continue;
    tick_at = Clock::now() + kTick;
    check_liveness();
  }
  if (abandoned) std::_Exit(interruption().exit_code());
}

void ControlServer::take(const std::string& peer, pb::Report report) {
  const auto known = peers_.find(peer);
  if (known == peers_.end()) {
    if (report.has_hello()) admit(peer, report);
  } else if (report.goodbye()) {
    expected_.erase(known->second.hello.name());
    peers_.erase(known);
  } else if (report.interrupted()) {
    interrupted_ = true;
  } else if (!report.has_hello()) {
    events_.push({peer, std::move(report)});
  }
}

void ControlServer::admit(const std::string& peer, const pb::Report& report) {
  const pb::Hello& hello = report.hello();
  pb::Command command;
  if (hello.version() != CLICKMILL_VERSION) {
    *command.mutable_stop() = to_failure(
        bad_input("{} runs clickmill {}, and the scheduler {}", quoted_text(hello.name()),
                  quoted_text(hello.version()), quoted_text(CLICKMILL_VERSION)));
    channel_.send_to(peer, command);
    pb::Report refused;
    *refused.mutable_failure() = command.stop();
    events_.push({peer, refused, "its version"});
    return;
  }
  constexpr uint32_t kMostThreads = 1024;
  if (!pb::Hello::Role_IsValid(hello.role()) || hello.threads() - 1 >= kMostThreads) return;
  const auto same_name = std::ranges::find(
      peers_, hello.name(), [](const auto& each) { return each.second.hello.name(); });
  if (same_name != peers_.end()) lose(std::string(same_name->first), "it has started afresh");
  peers_[peer].hello = hello;
  expected_.insert(hello.name());
  if (closing_) return stop_member(peer, hello, *closing_);
  *command.mutable_welcome() = welcome_;
  channel_.send_to(peer, command);
  events_.push({peer, report});
}

// A supervised role ends quietly, since the job's own command gives the message.
void ControlServer::stop_member(const std::string& peer, const pb::Hello& hello,
                                const pb::Failure& why) {
  pb::Command command;
  *command.mutable_stop() = hello.supervised() ? pb::Failure() : why;
  channel_.send_to(peer, command);
}

void ControlServer::lose(const std::string& peer, const std::string& why) {
  const pb::Hello hello = peers_.extract(peer).mapped().hello;
  if (!hello.supervised()) expected_.erase(hello.name());
  channel_.forget(peer);
  events_.push({peer, std::nullopt, why});
}

void ControlServer::check_liveness() {
  heartbeat_.send();
  if (take_signal(kSaveSignal)) save_requested_ = true;
  if (take_signal(kInterruptSignal)) interrupted_ = true;
  std::vector<std::string> silent;
  for (auto& [name, peer] : peers_) {
    if (peer.silence.after(channel_.messages_from(name)).count() > welcome_.timeout())
      silent.push_back(name);
  }
  for (const std::string& peer : silent)
    lose(peer, fmt::format("it was silent for {} s", welcome_.timeout()));
}

void ControlServer::begin_closing(const pb::Failure& why) {
  if (closing_) return;
  closing_ = why;
  closing_for_ = {};
  for (const auto& [name, peer] : peers_) stop_member(name, peer.hello, why);
}

}  // namespace clickmill
