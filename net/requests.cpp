#include "net/requests.h"

#include <algorithm>
#include <cstring>

#include "net/shared_memory.h"

namespace clickmill {
namespace {

using Bytes = std::unique_ptr<char[]>;

// A frame cannot shrink, so one of a length that is not known beforehand adopts a longer array.
RawFrame frame_of(Bytes bytes, size_t length) {
  return {bytes.release(), length,
          [](void* sent, void* /*hint*/) { delete[] static_cast<char*>(sent); }};
}

class ChannelRequester : public Requester {
 public:
  explicit ChannelRequester(Channel channel) : channel_(std::move(channel)) {}

  bool shares_memory() const override { return false; }

  char* append(size_t bytes) override {
    if (!request_ || length_ + bytes > capacity_) {
      capacity_ = std::max(capacity_, (length_ + bytes) / 4 * 5 + 64);
      const Bytes shorter =
          std::exchange(request_, std::make_unique_for_overwrite<char[]>(capacity_));
      std::copy_n(shorter.get(), length_, request_.get());
    }
    return request_.get() + std::exchange(length_, length_ + bytes);
  }

  void send(size_t answer_room) override {
    pb::RequestHead head;
    head.set_answer_room(answer_room);
    channel_.send(head, frame_of(std::move(request_), std::exchange(length_, 0)));
  }

  std::string_view receive() override {
    answer_ = channel_.receive().body;
    return answer_.to_string_view();
  }

 private:
  Channel channel_;
  Bytes request_;
  size_t length_ = 0;
  size_t capacity_ = 0;
  RawFrame answer_;
};

}  // namespace

std::unique_ptr<Requester> Requester::connect(Network& network, const pb::Endpoint& endpoint,
                                              Seconds patience) {
  if (std::unique_ptr<Requester> local = connect_on_this_host(endpoint, patience)) return local;
  return std::make_unique<ChannelRequester>(
      Channel::connect(network, endpoint.address(), patience));
}

Responder::Responder(Channel channel, const std::string& local_socket)
    : channel_(std::move(channel)),
      local_(std::make_unique<SharedListener>(local_socket, channel_.descriptor())) {}

Responder::~Responder() = default;

pb::Endpoint Responder::endpoint() const {
  pb::Endpoint endpoint = local_->endpoint();
  endpoint.set_address(channel_.address());
  return endpoint;
}

void Responder::answer_packet(const Answerer& answerer) {
  constexpr uint64_t kMostRoom = 1 << 30;
  const std::optional<Packet> packet = channel_.receive({});
  pb::RequestHead head;
  if (!packet || !packet->parse(head) || head.answer_room() > kMostRoom) return;
  Bytes room = std::make_unique_for_overwrite<char[]>(head.answer_room());
  const size_t length = answerer(packet->body.to_string_view(), {room.get(), head.answer_room()});
  channel_.send_to(packet->peer, pb::RequestHead(), frame_of(std::move(room), length));
}

void Responder::serve(const Answerer& answerer) {
  try {
    // The channel's descriptor signals only a change, so the channel is emptied before each wait.
    for (bool stirred = true;;) {
      const bool has_input = stirred && channel_.has_input();
      if (has_input) answer_packet(answerer);
      stirred = local_->answer_waiting(answerer, /*wait=*/!has_input) || has_input;
    }
  } catch (const zmq::error_t& error) {
    if (error.num() != ETERM) throw;
  }
}

}  // namespace clickmill
