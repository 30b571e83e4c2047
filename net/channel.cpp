#include "net/channel.h"

#include <tuple>

#include "base/bytes.h"
#include "base/os/file.h"

namespace clickmill {
namespace {

constexpr std::chrono::milliseconds kProbeInterval{500};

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

Channel Channel::connect(Network& network, const std::string& address, Seconds patience) {
  zmq::socket_t socket = network.open(zmq::socket_type::dealer, address);
  socket.set(zmq::sockopt::routing_id, unique_suffix());  // The same on each connection.
  try {
    socket.connect(address);
  } catch (const zmq::error_t& error) {
    throw failure("cannot connect to {}: {}", address, error.what());
  }
  Channel channel(std::move(socket), false);
  channel.set_patience(patience);
  return channel;
}

Channel Channel::listen(Network& network, const std::string& address, int descriptor) {
  zmq::socket_t socket = network.open(zmq::socket_type::router, address);
  socket.set(zmq::sockopt::backlog, 4096);
  socket.set(zmq::sockopt::router_handover, true);
  if (descriptor >= 0) socket.set(zmq::sockopt::use_fd, descriptor);
  try {
    socket.bind(address);
  } catch (const zmq::error_t& error) {
    throw failure("cannot listen at {}: {}", address, error.what());
  }
  return {std::move(socket), true};
}

void Channel::put(const std::string& peer, const Envelope& envelope, Session::Frames* frames) {
  size_t left = frames == nullptr ? 0 : frames->size();
  // A socket whose handshake was refused has no queue any more, and would block for ever.
  bool queued = true;
  const auto put_frame = [&](RawFrame frame, bool more) {
    const auto flags =
        zmq::send_flags::dontwait | (more ? zmq::send_flags::sndmore : zmq::send_flags::none);
    queued = queued && uninterrupted([&] { return socket_.send(frame, flags); });
  };
  if (listening_) put_frame(RawFrame(peer), true);
  put_frame(RawFrame(&envelope, sizeof(envelope)), left > 0);
  for (size_t i = 0; left > 0; ++i) {
    RawFrame shared;
    shared.copy((*frames)[i]);
    put_frame(std::move(shared), --left > 0);
  }
}

void Channel::signal(const std::string& peer, Envelope::Kind kind) {
  Session& session = sessions_[peer];
  session.bytes_to_confirm = 0;
  put(peer, {kind, session.sent, session.received});
}

void Channel::send_to(const std::string& peer, const google::protobuf::MessageLite& header,
                      RawFrame body) {
  Session& session = sessions_[peer];
  Session::Frames& all = session.unconfirmed.emplace_back();
  auto* bytes = all.emplace_back(header.ByteSizeLong()).data<uint8_t>();
  std::ignore = header.SerializeWithCachedSizesToArray(bytes);
  if (!body.empty()) all.push_back(std::move(body));
  session.bytes_to_confirm = 0;
  put(peer, {Envelope::kData, ++session.sent, session.received}, &all);
}

// Returns false if no message is waiting. A message of another protocol leaves `envelope` empty.
bool Channel::take(Packet& packet, std::optional<Envelope>& envelope) {
  const auto get = [&](RawFrame& frame) {
    return uninterrupted([&] { return socket_.recv(frame, zmq::recv_flags::dontwait); });
  };
  RawFrame first;
  if (!get(first)) return false;
  if (listening_) {
    packet.peer = first.to_string();
    get(first);
  }
  if (first.size() == sizeof(Envelope)) envelope = read_at<Envelope>(first.data());
  bool more = first.more() && get(packet.header) && packet.header.more();
  more = more && get(packet.body) && packet.body.more();
  for (RawFrame extra; more;) more = get(extra) && extra.more();
  return true;
}

bool Channel::is_next(const Packet& packet, const Envelope& envelope) {
  Session& session = sessions_[packet.peer];
  if (!session.take_confirmation(envelope)) {
    if (!listening_) throw PeerLost(address());
    signal(packet.peer, Envelope::kReset);
    forget(packet.peer);
    return false;
  }
  unanswered_probes_ = 0;
  probe_at_ = Clock::now() + kProbeInterval;
  if (envelope.kind == Envelope::kData) {
    if (envelope.sent != session.received + 1) return false;
    ++session.received;
    constexpr uint64_t kMostUnconfirmed = 4 << 20;
    session.bytes_to_confirm += packet.header.size() + packet.body.size();
    if (session.bytes_to_confirm > kMostUnconfirmed) signal(packet.peer, Envelope::kStatus);
    return true;
  }
  // This envelope travelled behind everything sent before it, so whatever has not arrived is lost.
  if (envelope.kind == Envelope::kResend) {
    uint64_t number = session.confirmed();
    for (Session::Frames& frames : session.unconfirmed)
      put(packet.peer, {Envelope::kData, ++number, session.received}, &frames);
  } else if (envelope.sent > session.received) {
    signal(packet.peer, Envelope::kResend);
  }
  if (envelope.kind == Envelope::kProbe) signal(packet.peer, Envelope::kStatus);
  return false;
}

// The timeout counts probes rather than elapsed time, in case this process was suspended.
void Channel::probe_if_due() {
  if (listening_ || Clock::now() < probe_at_) return;
  if (unanswered_probes_++ * kProbeInterval > patience_) throw PeerLost(address());
  signal("", Envelope::kProbe);
  probe_at_ = Clock::now() + kProbeInterval;
}

bool Channel::has_input() const {
  return (uninterrupted([&] { return socket_.get(zmq::sockopt::events); }) & ZMQ_POLLIN) != 0;
}

Packet Channel::receive() {
  for (;;) {
    if (std::optional<Packet> packet = receive(std::chrono::hours(1))) return std::move(*packet);
  }
}

std::optional<Packet> Channel::receive(std::chrono::milliseconds timeout, int wake) {
  const Clock::time_point deadline = Clock::now() + timeout;
  for (;;) {
    Packet packet;
    std::optional<Envelope> envelope;
    const bool took = take(packet, envelope);
    if (envelope && is_next(packet, *envelope)) return packet;
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    if (!took) probe_if_due();
    if (left.count() <= 0) return std::nullopt;
    if (took) continue;
    zmq::pollitem_t items[] = {{socket_.handle(), 0, ZMQ_POLLIN, 0},
                               {nullptr, wake, ZMQ_POLLIN, 0}};
    uninterrupted([&] {
      return zmq::poll(items, wake < 0 ? 1 : 2, listening_ ? left : std::min(left, kProbeInterval));
    });
    if (items[1].revents != 0) return std::nullopt;
  }
}

}  // namespace clickmill
