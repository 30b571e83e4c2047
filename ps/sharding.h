#pragma once

#include "base/keys.h"

namespace clickmill {

// Shards [first, end).
struct ShardRange {
  int first = 0;
  int end = kShards;
};

// Each shard server of a cluster owns a contiguous range of the shards.
constexpr int shard_server_of(int shard, int shard_servers) {
  return shard * shard_servers / kShards;
}

constexpr ShardRange shards_of(int shard_server, int shard_servers) {
  return {(shard_server * kShards + shard_servers - 1) / shard_servers,
          ((shard_server + 1) * kShards + shard_servers - 1) / shard_servers};
}

}  // namespace clickmill
