#pragma once

#include <functional>
#include <string>
#include <vector>

#include "proto/channel.h"
#include "proto/control.pb.h"

namespace clickmill {

// The job's servers and workers, as the scheduler gives them orders. A member's failure is thrown
// from whichever call is waiting.
class Members {
 public:
  using Role = pb::Hello::Role;
  // Takes the reports that come while an order is being carried out.
  using Listener = std::function<void(const std::string& peer, pb::Report& report)>;

  // Waits, with a deadline, until all have joined. It borrows the channel.
  Members(Channel& channel, int workers, int servers);

  int count(Role role) const { return static_cast<int>(members_[role].size()); }
  int threads(Role role, int index) const { return members_[role][index].threads; }

  void order(Role role, int index, const pb::Order& order);
  void order_all(Role role, const pb::Order& order);
  // The answers to the orders given since the last call, in the order that they were given.
  std::vector<pb::Done> wait(const Listener& listener = nullptr);

  void answer(const std::string& peer, const pb::Deal& deal) { channel_.send_to(peer, deal); }
  void stop_all();

 private:
  struct Member {
    std::string peer;
    int threads;
  };

  Channel& channel_;
  std::vector<Member> members_[2];
  std::vector<std::string> ordered_;
};

}  // namespace clickmill
