#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ps/row_source.h"
#include "ps/shard_links.h"

namespace clickmill {

// Pulls and pushes rows, for one thread. Nothing waits but receive() and flush(). Each lane sees
// the requests in the order of these calls, which is what makes a lone worker's run repeatable.
//
//   client.pull(first, {});
//   client.pull(second, {});
//   client.receive(first, rows);  // ...compute...
//   client.push(first, gradients);
class TableClient : public RowSource {
 public:
  struct Pull {
    bool count_occurrences = true;  // False for rows of the log that an earlier epoch has counted.
    uint64_t seed = 0;
    double epochs = 0;  // How far this worker has come.
  };

  TableClient(const ShardRoutes& routes, int dim);

  void request(const KeySet& keys) override { send(keys, std::nullopt); }
  // As request(), for rows that will be pushed. Once they are received, every push before this call
  // has been applied.
  void pull(const KeySet& keys, const Pull& pull) { send(keys, pull); }
  void receive(const KeySet& keys, KeyRows& rows) override;
  // For the oldest pull that was received and not pushed.
  // `gradients` is used as scratch.
  void push(const KeySet& keys, KeyRows& gradients, float rate_scale = 1);
  void flush() { shard_servers_.flush(); }

  // How far the foremost worker had come, by the last answers.
  double cluster_epochs() const { return cluster_epochs_; }

 private:
  struct Request {
    uint64_t id = 0;
    std::vector<int32_t> order;  // Positions in the key set, lane by lane.
    std::vector<int32_t> shard_server_starts;
    bool training = false;
    // From the answer:
    std::vector<uint8_t> found;
    std::vector<int32_t> found_order;  // Those that were found, lane by lane.
    std::vector<size_t> found_starts;

    std::span<const int32_t> of_shard_server(int shard_server) const {
      return {order.data() + shard_server_starts[shard_server],
              order.data() + shard_server_starts[shard_server + 1]};
    }
  };

  void route(const KeySet& keys, Request& request) const;
  void send(const KeySet& keys, const std::optional<Pull>& pull);

  ShardLinks shard_servers_;
  int dim_;
  size_t row_bytes_;
  uint64_t requests_ = 0;
  std::deque<Request> in_flight_;
  std::deque<Request> unpushed_;
  double cluster_epochs_ = 0;
  Request spare_;
};

}  // namespace clickmill
