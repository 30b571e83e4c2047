#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "base/row_records.h"
#include "ps/shard_links.h"

namespace clickmill {

// Moves whole rows, with their optimizer state, between the servers and a GPU's row cache. Whoever
// uses it must be the table's only writer. It belongs to one thread.
class RecordClient {
 public:
  RecordClient(const ShardRoutes& routes, int dim);

  // Starts a read. Several may be under way, and receive() ends them in the same order.
  void fetch(std::span<const Key> keys);
  // The records last until the next call.
  RowRecords receive();

  // `steps` were trained since the last call. No fetch may be under way, nor start before flush().
  void store(const RowRecords& records, uint32_t steps);
  void flush() { await_stores(0); }

 private:
  void split(std::span<const uint32_t> records, size_t words, int frame,
             std::vector<RawFrames>& frames) const;
  void await_stores(int most_left);

  ShardLinks shard_servers_;
  size_t row_words_;
  std::deque<std::vector<int>> asked_;  // For each fetch, the shard servers that will answer.
  int stores_ = 0;                      // Those that have not been answered.
  std::vector<uint32_t> rows_;
  std::vector<uint32_t> counts_;
};

}  // namespace clickmill
