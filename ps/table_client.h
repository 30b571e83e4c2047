#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ps/server_links.h"
#include "store/row_source.h"

namespace clickmill {

// Pulls and pushes table rows, for one thread. Only receive() and flush() block. Each shard server
// sees the operations in the order of these calls, which makes a lone worker's run repeatable. A
// push waits for the next pull or flush, and travels in the same message.
//
//   client.pull(first, {});
//   client.pull(second, {});
//   client.receive(first, rows);  // ...compute...
//   client.push(first, gradients);
class TableClient : public RowSource {
 public:
  struct Pull {
    bool count_occurrences = true;  // False for data that an earlier epoch has counted.
    uint64_t seed = 0;
    double epochs = 0;  // This worker's progress, in epochs.
  };

  struct Table {
    int dim;
    bool bfloat = false;  // Whether training may round its rows and gradients to cross a socket.
  };

  // Each call below takes a part for each table.
  TableClient(const ServerRoutes& routes, std::vector<Table> tables);

  void request(std::span<const KeySet> keys) override;
  // As request(), for rows that will be pushed. Once they are received, every push before this call
  // has been applied.
  void pull(std::span<const KeySet> keys, const Pull& pull);
  void receive(std::span<const KeySet> keys, std::span<KeyRows> rows) override;
  // Sends the gradients for the oldest pull that was received and not yet pushed. `gradients` is
  // used as scratch.
  void push(std::span<const KeySet> keys, std::span<KeyRows> gradients, float rate_scale = 1);
  void flush() { servers_.flush(); }

  // The progress in epochs of the worker that is furthest ahead, as of the last answers.
  double cluster_epochs() const { return cluster_epochs_; }

 private:
  struct Request {
    uint64_t id = 0;
    std::vector<int32_t> order;  // Positions in the key set, grouped by shard server.
    std::vector<int32_t> shard_server_starts;
    bool training = false;
    // From the answer:
    std::vector<uint8_t> found;
    std::vector<int32_t> found_order;  // The positions that were found, grouped likewise.
    std::vector<size_t> found_starts;

    std::span<const int32_t> of_shard_server(int shard_server) const {
      return {order.data() + shard_server_starts[shard_server],
              order.data() + shard_server_starts[shard_server + 1]};
    }
  };

  void route(const KeySet& keys, Request& request) const;
  pb::Operation operation_on(int shard_server, int table, const Request& request);
  void send(std::span<const KeySet> keys, const std::optional<Pull>& pull);
  void add_pull(int table, const KeySet& keys, bool training);
  void unpack(int table, const KeySet& keys, KeyRows& rows);
  void add_push(int table, const KeySet& keys, KeyRows& gradients, float rate_scale);

  ServerLinks servers_;
  std::vector<Table> tables_;
  std::vector<std::span<const std::string_view>> answers_;  // What is left of each link's.
  std::vector<float> floats_;                               // Rows on their way to or from bfloats.
  uint64_t requests_ = 0;
  std::deque<Request> in_flight_;
  std::deque<Request> unpushed_;
  double cluster_epochs_ = 0;
  Request spare_;
};

}  // namespace clickmill
