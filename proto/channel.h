#pragma once

#include <array>
#include <chrono>
#include <optional>
#include <string>

#include <google/protobuf/message_lite.h>
#include <zmq.hpp>

#include "proto/network.h"

namespace clickmill {

using RawFrame = zmq::message_t;
// Raw arrays that follow a header. A received one may be unaligned, and an absent one is empty.
using RawFrames = std::array<RawFrame, 2>;

struct Packet {
  std::string peer;  // Who sent it, if it came to a listening channel.
  RawFrame header;
  RawFrames frames;

  bool parse(google::protobuf::MessageLite& message) const {
    return message.ParseFromArray(header.data(), static_cast<int>(header.size()));
  }
};

// A socket that carries Protobuf headers and raw frames, in order for each peer. Sending never
// blocks. It belongs to one thread at a time.
class Channel {
 public:
  static Channel connect(Network& network, const std::string& address);
  // `descriptor`, if given, is a TCP socket that already listens at `address`.
  static Channel listen(Network& network, const std::string& address, int descriptor = -1);

  // With the port that the system chose, if it was left open.
  std::string address() const { return socket_.get(zmq::sockopt::last_endpoint); }

  void send(const google::protobuf::MessageLite& header, RawFrames frames = {});
  // A packet for a peer that has gone is dropped.
  void send_to(const std::string& peer, const google::protobuf::MessageLite& header,
               RawFrames frames = {});

  Packet receive();
  std::optional<Packet> receive(std::chrono::milliseconds timeout);

  // The header of the next packet, from a peer that is trusted to send that type.
  template <class Message>
  Message receive_as() {
    Message message;
    parse_or_throw(receive(), message);
    return message;
  }

 private:
  Channel(zmq::socket_t socket, bool listening)
      : socket_(std::move(socket)), listening_(listening) {}

  void parse_or_throw(const Packet& packet, google::protobuf::MessageLite& message) const;

  zmq::socket_t socket_;
  bool listening_;
};

}  // namespace clickmill
