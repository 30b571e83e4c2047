// Requests and their answers, as plain bytes. Between hosts they travel by a Channel. On one host
// they are written and read in place, in memory that both processes map.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "net/channel.h"
#include "proto/endpoint.pb.h"

namespace clickmill {

// The asking end. Every request gets one answer, in order. It belongs to one thread at a time.
class Requester {
 public:
  // receive() throws PeerLost once the other end has been silent for `patience`.
  static std::unique_ptr<Requester> connect(Network& network, const pb::Endpoint& endpoint,
                                            Seconds patience);
  virtual ~Requester() = default;

  virtual bool shares_memory() const = 0;
  // Lengthens the next request, and returns the new bytes to be filled in.
  virtual char* append(size_t bytes) = 0;
  // The answer may take up to `answer_room` bytes. At most kMostInFlight may be unanswered.
  virtual void send(size_t answer_room) = 0;
  // What append() and receive() return lasts until the next call of any kind, and may be unaligned.
  virtual std::string_view receive() = 0;

  static constexpr size_t kMostInFlight = 16;
};

// Writes the answer at the start of `room`, and returns its length.
using Answerer = std::function<size_t(std::string_view request, std::span<char> room)>;

class SharedListener;

// The answering end, for any number of clients.
class Responder {
 public:
  // Clients on this host share memory if `local_socket` is not empty. It is a path, or if it starts
  // with a zero byte a name in Linux's abstract namespace.
  Responder(Channel channel, const std::string& local_socket);
  ~Responder();

  pb::Endpoint endpoint() const;
  // Returns when the channel's network is interrupted.
  void serve(const Answerer& answerer);

 private:
  void answer_packet(const Answerer& answerer);

  Channel channel_;
  std::unique_ptr<SharedListener> local_;
};

}  // namespace clickmill
