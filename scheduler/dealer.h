#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <thread>

#include "core/base/queue.h"
#include "core/data/chunk_planner.h"
#include "scheduler/members.h"

namespace clickmill {

// Answers workers' requests for the chunks of one pass. A thread of its own plans ahead, since that
// may mean inflating gzip.
class Dealer {
 public:
  // Whether `worker` may have `chunk` now. One that may not is asked about again later.
  using Gate = std::function<bool(int worker, const pb::Chunk& chunk)>;

  Dealer(Members& members, ChunkSource chunks, Gate gate);
  Dealer(const Dealer&) = delete;
  Dealer& operator=(const Dealer&) = delete;
  ~Dealer() { planned_.close(); }

  void request(int worker, const std::string& peer) { waiting_[worker] = peer; }
  // Deals to every waiting worker that the gate lets through.
  void deal();

 private:
  Members& members_;
  Gate gate_;
  std::map<int, std::string> waiting_;
  std::vector<bool> active_;
  std::optional<pb::Chunk> next_;
  Queue<pb::Chunk> planned_{2};
  std::jthread planner_;
};

// Lets workers join a first epoch one by one, while the rows that they share are still far from
// their values. Where an epoch has too few steps to share among them all, some never join.
struct SlowStart {
  SlowStart(int workers, double steps_per_epoch, bool first_epoch);

  bool operator()(int worker, const pb::Chunk& chunk) const {
    return worker < useful_workers && chunk.progress_begin() >= ramp * worker / useful_workers;
  }

  int useful_workers;
  double ramp;  // The share of the epoch over which they join.
};

}  // namespace clickmill
