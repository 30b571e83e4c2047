#pragma once

#include <string>
#include <vector>

#include "net/channel.h"
#include "proto/table.pb.h"

namespace clickmill {

// How a client reaches the shard servers. The network must outlive it.
struct ShardRoutes {
  Network& network;
  std::vector<std::string> addresses;
  Seconds patience = std::chrono::minutes(10);
};

// A client's connections to every shard server of the cluster.
class ShardLinks {
 public:
  explicit ShardLinks(const ShardRoutes& routes) {
    for (const std::string& address : routes.addresses) {
      shard_servers_.push_back(Channel::connect(routes.network, address, routes.patience));
    }
  }

  int size() const { return static_cast<int>(shard_servers_.size()); }
  Channel& operator[](int shard_server) { return shard_servers_[shard_server]; }

  void send(int shard_server, pb::TableRequest::Kind kind, uint64_t id, RawFrames frames = {},
            float scale = 0) {
    pb::TableRequest request;
    request.set_kind(kind);
    request.set_id(id);
    request.set_scale(scale);
    shard_servers_[shard_server].send(request, std::move(frames));
  }

  // Returns once all that was sent has been applied. No answer may be outstanding.
  void flush() {
    for (int shard_server = 0; shard_server < size(); ++shard_server)
      send(shard_server, pb::TableRequest::FLUSH, 0);
    for (Channel& shard_server : shard_servers_) shard_server.receive();
  }

 private:
  std::vector<Channel> shard_servers_;
};

}  // namespace clickmill
