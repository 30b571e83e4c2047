#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <vector>

#include "ps/lane_links.h"
#include "ps/row_source.h"

namespace clickmill {

// Pulls and pushes rows, for one thread. Nothing waits but receive() and flush(). Each lane sees
// the requests in the order of these calls, which is what makes a lone worker's run repeatable.
//
//   client.pull(first, true);
//   client.pull(second, true);
//   client.receive(first, rows);  // ...compute...
//   client.push(first, gradients);
class TableClient : public RowSource {
 public:
  TableClient(Network& network, std::span<const std::string> lanes, int dim);

  void request(const KeySet& keys) override { send(keys, pb::TableRequest::READ, false); }
  // As request(), for rows that will be pushed. `count_sightings` is false for rows of the log that
  // an earlier epoch has counted.
  void pull(const KeySet& keys, bool count_sightings) {
    send(keys, pb::TableRequest::PULL, count_sightings);
  }
  void receive(const KeySet& keys, KeyRows& rows) override;
  // For the oldest pull that was received and not pushed, or else for the last one again.
  // `gradients` is used as scratch.
  void push(const KeySet& keys, KeyRows& gradients, float rate_scale = 1);
  void flush() { lanes_.flush(); }

 private:
  struct Request {
    uint64_t id = 0;
    std::vector<int32_t> order;  // Positions in the key set, lane by lane.
    std::vector<int32_t> lane_starts;
    bool training = false;
    // From the answer:
    std::vector<uint8_t> found;
    std::vector<int32_t> found_order;  // Those that were found, lane by lane.
    std::vector<size_t> found_starts;

    std::span<const int32_t> of_lane(int lane) const {
      return {order.data() + lane_starts[lane], order.data() + lane_starts[lane + 1]};
    }
  };

  void route(const KeySet& keys, Request& request) const;
  void send(const KeySet& keys, pb::TableRequest::Kind kind, bool count_sightings);

  LaneLinks lanes_;
  int dim_;
  size_t row_bytes_;
  uint64_t requests_ = 0;
  std::deque<Request> in_flight_;
  std::deque<Request> unpushed_;
  Request pushed_;
  Request spare_;
};

}  // namespace clickmill
