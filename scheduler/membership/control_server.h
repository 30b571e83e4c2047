#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <thread>

#include "base/os/mailbox.h"
#include "base/queue.h"
#include "net/channel.h"
#include "proto/control.pb.h"

namespace clickmill {

// The scheduler's socket, on a thread of its own. It lets members in and watches that they live,
// however long the main thread spends on a survey or a disk.
class ControlServer {
 public:
  struct Event {
    std::string peer;
    std::optional<pb::Report> report;  // None if the peer is lost.
    std::string why;                   // It is lost, or turned away.
  };

  ControlServer(Channel channel, const pb::Welcome& welcome, Heartbeat heartbeat);

  // Nothing if a tick passes without one.
  std::optional<Event> next() { return events_.pop(kTick); }
  // A peer that is told to restart or to stop is heard no more.
  void send(const std::string& peer, pb::Command command) {
    outbox_.post({peer, std::move(command)});
  }
  // Stops every member, and returns once they have gone.
  void close(const pb::Failure& why);

  bool take_save_request() { return save_requested_.exchange(false); }
  bool interrupted() const { return interrupted_; }
  // Unless there is work to save, an interrupt ends the process at once.
  void set_unsaved(bool unsaved) { unsaved_ = unsaved; }

 private:
  struct Peer {
    pb::Hello hello;
    Silence silence;
  };

  void run(const std::stop_token& stop);
  void take(const std::string& peer, pb::Report report);
  void admit(const std::string& peer, const pb::Report& report);
  void stop_member(const std::string& peer, const pb::Hello& hello, const pb::Failure& why);
  void lose(const std::string& peer, const std::string& why);
  void look_around();
  void begin_closing(const pb::Failure& why);

  Channel channel_;
  pb::Welcome welcome_;
  Heartbeat heartbeat_;
  std::map<std::string, Peer> peers_;
  std::set<std::string> expected_;  // Names that are here, or that a supervisor will bring back.
  std::optional<pb::Failure> closing_;
  Silence closing_for_;
  std::atomic<bool> save_requested_ = false;
  std::atomic<bool> interrupted_ = false;
  std::atomic<bool> unsaved_ = false;
  Mailbox<std::pair<std::string, pb::Command>> outbox_;  // With no peer, a stop is for all.
  Queue<Event> events_;
  std::jthread thread_;
};

}  // namespace clickmill
