#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include <zmq.hpp>

namespace clickmill {

// The first frame of every message.
struct Envelope {
  enum Kind : uint64_t {
    kData,
    kProbe,  // Asks for a kStatus.
    kStatus,
    kResend,  // Asks for all that was sent after `received`.
    kReset,   // The other end has no memory of this session.
  };

  uint64_t kind;
  uint64_t sent;  // Data messages sent so far, including this one.
  uint64_t received;
};

// One end of a numbered stream of messages. ZeroMQ reconnects a broken socket by itself, and loses
// what was in flight; so each message is kept until the peer has confirmed it.
struct Session {
  using Frames = std::vector<zmq::message_t>;

  uint64_t sent = 0;
  uint64_t received = 0;
  uint64_t heard = 0;  // Messages of any kind.
  uint64_t bytes_to_confirm = 0;
  std::deque<Frames> unconfirmed;  // The latest messages, kept for resending.

  uint64_t confirmed() const { return sent - unconfirmed.size(); }

  // Drops the messages that `envelope` confirms. Returns false if the envelope cannot come from a
  // peer that remembers this session.
  bool take_confirmation(const Envelope& envelope) {
    if (envelope.kind >= Envelope::kReset || envelope.received > sent) return false;
    if (envelope.kind == Envelope::kResend && envelope.received < confirmed()) return false;
    while (confirmed() < envelope.received) unconfirmed.pop_front();
    ++heard;
    return true;
  }
};

}  // namespace clickmill
