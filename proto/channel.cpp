#include "proto/channel.h"

#include "core/base/error.h"

namespace clickmill {
namespace {

// Stopping and continuing a process interrupts a wait, even with no signal handler.
template <class Call>
auto uninterrupted(const Call& call) {
  for (;;) {
    try {
      return call();
    } catch (const zmq::error_t& error) {
      if (error.num() != EINTR) throw;
    }
  }
}

}  // namespace

Channel Channel::connect(Network& network, const std::string& address) {
  zmq::socket_t socket = network.open(zmq::socket_type::dealer, address);
  try {
    socket.connect(address);
  } catch (const zmq::error_t& error) {
    throw failure("cannot connect to {}: {}", address, error.what());
  }
  return {std::move(socket), false};
}

Channel Channel::listen(Network& network, const std::string& address, int descriptor) {
  zmq::socket_t socket = network.open(zmq::socket_type::router, address);
  socket.set(zmq::sockopt::backlog, 4096);
  if (descriptor >= 0) socket.set(zmq::sockopt::use_fd, descriptor);
  try {
    socket.bind(address);
  } catch (const zmq::error_t& error) {
    throw failure("cannot listen at {}: {}", address, error.what());
  }
  return {std::move(socket), true};
}

void Channel::send(const google::protobuf::MessageLite& header, RawFrames frames) {
  RawFrame first(header.ByteSizeLong());
  header.SerializeWithCachedSizesToArray(first.data<uint8_t>());
  size_t left = frames.size();
  while (left > 0 && frames[left - 1].empty()) --left;
  const auto put = [&](RawFrame& frame, bool more) {
    uninterrupted([&] {
      return socket_.send(frame, more ? zmq::send_flags::sndmore : zmq::send_flags::none);
    });
  };
  put(first, left > 0);
  for (size_t i = 0; i < left; ++i) put(frames[i], i + 1 < left);
}

void Channel::send_to(const std::string& peer, const google::protobuf::MessageLite& header,
                      RawFrames frames) {
  uninterrupted([&] { return socket_.send(zmq::buffer(peer), zmq::send_flags::sndmore); });
  send(header, std::move(frames));
}

Packet Channel::receive() {
  const auto get = [&](RawFrame& frame) {
    uninterrupted([&] { return socket_.recv(frame); });
    return frame.more();
  };
  Packet packet;
  if (listening_) {
    get(packet.header);
    packet.peer = packet.header.to_string();
  }
  bool more = get(packet.header);
  for (RawFrame& frame : packet.frames) more = more && get(frame);
  for (RawFrame extra; more;) more = get(extra);
  return packet;
}

std::optional<Packet> Channel::receive(std::chrono::milliseconds timeout) {
  zmq::pollitem_t item{socket_.handle(), 0, ZMQ_POLLIN, 0};
  if (uninterrupted([&] { return zmq::poll(&item, 1, timeout); }) == 0) return std::nullopt;
  return receive();
}

void Channel::parse_or_throw(const Packet& packet, google::protobuf::MessageLite& message) const {
  if (!packet.parse(message)) throw failure("a malformed message came from {}", address());
}

}  // namespace clickmill
