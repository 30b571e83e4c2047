#pragma once

#include <string>
#include <vector>

#include "net/channel.h"
#include "proto/table.pb.h"

namespace clickmill {

// How a client reaches the lanes. The network must outlive it.
struct LaneRoutes {
  Network& network;
  std::vector<std::string> addresses;
  Seconds patience = std::chrono::minutes(10);
};

// A client's connections to every lane of the cluster.
class LaneLinks {
 public:
  explicit LaneLinks(const LaneRoutes& routes) {
    for (const std::string& address : routes.addresses) {
      lanes_.push_back(Channel::connect(routes.network, address, routes.patience));
    }
  }

  int size() const { return static_cast<int>(lanes_.size()); }
  Channel& operator[](int lane) { return lanes_[lane]; }

  void send(int lane, pb::TableRequest::Kind kind, uint64_t id, RawFrames frames = {},
            float scale = 0) {
    pb::TableRequest request;
    request.set_kind(kind);
    request.set_id(id);
    request.set_scale(scale);
    lanes_[lane].send(request, std::move(frames));
  }

  // Returns once all that was sent has been applied. No answer may be outstanding.
  void flush() {
    for (int lane = 0; lane < size(); ++lane) send(lane, pb::TableRequest::FLUSH, 0);
    for (Channel& lane : lanes_) lane.receive();
  }

 private:
  std::vector<Channel> lanes_;
};

}  // namespace clickmill
