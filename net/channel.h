#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>

#include <google/protobuf/message_lite.h>
#include <zmq.hpp>

#include "base/error.h"
#include "base/os/liveness.h"
#include "net/network.h"
#include "net/session.h"

namespace clickmill {

using RawFrame = zmq::message_t;

struct Packet {
  std::string peer;  // Who sent it, if it came to a listening channel.
  RawFrame header;
  RawFrame body;  // Raw bytes, if any. They may be unaligned.

  bool parse(google::protobuf::MessageLite& message) const {
    return message.ParseFromArray(header.data(), static_cast<int>(header.size()));
  }
};

// Thrown when the other end of a connected channel has restarted, or has been silent for too long.
class PeerLost : public Error {
 public:
  explicit PeerLost(const std::string& address)
      : Error(kExitFailure, "no answer comes from " + address) {}
};

// A socket that carries messages of a Protobuf header and a raw body, each once and in order for
// each peer, even across a broken connection. Sending never blocks. It belongs to one thread at a
// time.
class Channel {
 public:
  // While it waits in receive(), the channel probes the other end, and throws PeerLost if nothing
  // is heard for `patience`.
  static Channel connect(Network& network, const std::string& address,
                         Seconds patience = std::chrono::hours(24));
  // `descriptor`, if given, is a TCP socket that already listens at `address`.
  static Channel listen(Network& network, const std::string& address, int descriptor = -1);

  // The socket's address, with the actual port if the system chose one.
  std::string address() const { return socket_.get(zmq::sockopt::last_endpoint); }
  void set_patience(Seconds patience) { patience_ = patience; }

  void send(const google::protobuf::MessageLite& header, RawFrame body = {}) {
    send_to("", header, std::move(body));
  }
  void send_to(const std::string& peer, const google::protobuf::MessageLite& header,
               RawFrame body = {});

  Packet receive();
  // Returns nothing at the timeout, or as soon as the descriptor `wake` is readable.
  std::optional<Packet> receive(std::chrono::milliseconds timeout, int wake = -1);

  // For a caller that waits by itself. The descriptor becomes readable when has_input() may have
  // changed.
  int descriptor() const { return socket_.get(zmq::sockopt::fd); }
  bool has_input() const;

  // How many messages, probes included, have come from the peer. It grows while the peer is alive.
  uint64_t messages_from(const std::string& peer = "") { return sessions_[peer].heard; }
  // Drops the peer's session, so the peer gets PeerLost when it next sends.
  void forget(const std::string& peer) { sessions_.erase(peer); }
  // Whether closing waits briefly for unsent messages, as it does by default.
  void set_linger(bool linger) {
    socket_.set(zmq::sockopt::linger, linger ? Network::kLingerMilliseconds : 0);
  }

 private:
  Channel(zmq::socket_t socket, bool listening)
      : socket_(std::move(socket)), listening_(listening) {}

  void put(const std::string& peer, const Envelope& envelope, Session::Frames* frames = nullptr);
  void signal(const std::string& peer, Envelope::Kind kind);
  bool take(Packet& packet, std::optional<Envelope>& envelope);
  bool is_next(const Packet& packet, const Envelope& envelope);
  void probe_if_due();

  zmq::socket_t socket_;
  bool listening_;
  std::map<std::string, Session> sessions_;  // A connected channel has one, with no name.
  Seconds patience_{};
  Clock::time_point probe_at_;
  int unanswered_probes_ = 0;
};

}  // namespace clickmill
