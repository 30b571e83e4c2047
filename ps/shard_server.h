#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "net/channel.h"
#include "proto/control.pb.h"
#include "proto/table.pb.h"
#include "ps/table.h"
#include "ps/tower_parts.h"
#include "store/shard_view.h"

namespace clickmill {

// One server thread, with its own socket, its own shards of each table and its own parts of the
// merged tower. Shard servers share nothing, so a server scales with its cores.
class ShardServer {
 public:
  ShardServer(Channel channel, std::vector<TableSpec> specs, int index, int shard_servers);

  // Answers requests, each client's in the order sent, until the network is interrupted.
  void serve();

  // Another thread may call these four. save() replies with the saved shards and the rows evicted
  // since the last save, and load() with the rows that expired.
  void start_epoch(uint32_t epochs_done);
  void preset(const pb::PresetRows& rows);
  pb::Reply save(const Path& checkpoint_folder);
  pb::Reply load(const std::shared_ptr<const Checkpoint>& checkpoint, const pb::Load& command);

 private:
  using Leases = std::vector<Table::Lease>;

  void handle(const pb::TableRequest& request, Packet& packet);
  void pull(pb::TableRequest request, const Packet& packet);
  size_t read_mapped(int table, const RawFrame& keys, uint8_t* found, char* values);
  void push(const pb::TableRequest& request, const Packet& packet);

  Channel channel_;
  std::vector<TableSpec> specs_;
  int index_;
  ShardRange shards_;
  std::mutex mutex_;
  std::deque<Table> tables_;
  std::optional<MappedTables> mapped_;  // Used instead of `tables_` while the job only scores.
  uint64_t evictions_reported_ = 0;
  std::map<std::pair<std::string, uint64_t>, Leases> awaiting_push_;  // By client and request.
  Leases spare_;
  double epochs_ = 0;
  TowerParts tower_;
};

}  // namespace clickmill
