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

// The scheduler's socket, served by its own thread. It admits members and detects lost ones,
// however long the main thread spends on schema inference or on the disk.
class ControlServer {
 public:
  struct Event {
    std::string peer;
    std::optional<pb::Report> report;  // None if the peer is lost.
    std::string why;                   // Why the peer was lost or refused.
  };

  ControlServer(Channel channel, const pb::Welcome& welcome, Heartbeat heartbeat);

  // The next event, or nothing if none comes within kTick.
  std::optional<Event> next() { return events_.pop(kTick); }
  // Once a peer is told to restart or to stop, its reports are ignored.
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
    SilenceTimer silence;
  };

  void run(const std::stop_token& stop);
  void take(const std::string& peer, pb::Report report);
  void admit(const std::string& peer, const pb::Report& report);
  void stop_member(const std::string& peer, const pb::Hello& hello, const pb::Failure& why);
  void lose(const std::string& peer, const std::string& why);
  void check_liveness();
  void begin_closing(const pb::Failure& why);

  Channel channel_;
  pb::Welcome welcome_;
  Heartbeat heartbeat_;
  std::map<std::string, Peer> peers_;
  // Members that are connected, or that a supervisor will restart.
  std::set<std::string> expected_;
  std::optional<pb::Failure> closing_;
  SilenceTimer closing_for_;
  std::atomic<bool> save_requested_ = false;
  std::atomic<bool> interrupted_ = false;
  std::atomic<bool> unsaved_ = false;
  // A stop with an empty peer goes to all members.
  Mailbox<std::pair<std::string, pb::Command>> outbox_;
  Queue<Event> events_;
  std::jthread thread_;
};

}  // namespace clickmill
