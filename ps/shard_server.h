#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "proto/control.pb.h"
#include "proto/table.pb.h"
#include "ps/table.h"
#include "ps/tower_parts.h"
#include "store/shard_view.h"

namespace clickmill {

// Some shards of each table, and some parts of the merged tower, behind one lock. A server has one
// for each of its threads.
class ShardServer {
 public:
  ShardServer(std::vector<TableSpec> specs, int index, int shard_servers);

  std::mutex& mutex() { return mutex_; }
  // Carries out one operation of a request, while the caller holds mutex(). Writes any answer at
  // the start of `room`, and returns its length.
  size_t apply(const pb::TableRequest& request, const pb::Operation& operation,
               std::string_view payload, std::span<char> room);

  // These four take the lock themselves. save() replies with the saved shards and the rows evicted
  // since the last save, and load() with the rows that expired.
  void start_epoch(uint32_t epochs_done);
  void preset(const pb::PresetRows& rows);
  pb::Reply save(const Path& checkpoint_folder);
  pb::Reply load(const std::shared_ptr<const Checkpoint>& checkpoint, const pb::Load& command);

 private:
  using Leases = std::vector<Table::Lease>;

  size_t pull(const pb::TableRequest& request, const pb::Operation& operation,
              std::string_view payload, std::span<char> room);
  size_t read_mapped(int table, const char* keys, size_t count, uint8_t* found, char* values);
  void push(uint64_t client, const pb::Operation& operation, std::string_view gradients);

  std::vector<TableSpec> specs_;
  int index_;
  ShardRange shards_;
  std::mutex mutex_;
  std::deque<Table> tables_;
  std::optional<MappedTables> mapped_;  // Used instead of `tables_` while the job only scores.
  uint64_t evictions_reported_ = 0;
  std::map<std::pair<uint64_t, uint64_t>, Leases> awaiting_push_;  // By client and id.
  Leases spare_;
  std::vector<float> floats_;  // Rows on their way to or from bfloats.
  double epochs_ = 0;
  TowerParts tower_;
};

}  // namespace clickmill
