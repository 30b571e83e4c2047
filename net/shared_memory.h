// Requests between processes of one host. The client owns a few buffers that both sides map. It
// writes a request into one, and the answer is written after it. A Unix socket hands the buffers
// over, wakes the other side, and tells the listener when a client is gone.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "base/os/file.h"
#include "base/os/pages.h"
#include "net/requests.h"

namespace clickmill {

// Returns null unless the endpoint is on this host, and belongs to this user.
std::unique_ptr<Requester> connect_on_this_host(const pb::Endpoint& endpoint, Seconds patience);

class SharedListener {
 public:
  // With an empty `socket_name` no client can come. `wake` is a descriptor that also ends a wait.
  SharedListener(const std::string& socket_name, int wake);

  const pb::Endpoint& endpoint() const { return endpoint_; }
  // Answers a request of each client that has one, after waiting for one if `wait`. Returns whether
  // the `wake` descriptor is readable.
  bool answer_waiting(const Answerer& answerer, bool wait);

 private:
  struct Client {
    File socket;
    bool admitted = false;
    std::map<uint64_t, Pages> buffers;
  };

  void watch(int descriptor) const;
  void accept();
  bool answer(Client& client, const Answerer& answerer) const;

  pb::Endpoint endpoint_;
  File epoll_;
  int wake_;
  std::optional<File> socket_;
  std::map<int, Client> clients_;  // By descriptor.
};

}  // namespace clickmill
