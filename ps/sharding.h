#pragma once

#include "base/keys.h"

namespace clickmill {

// Shards [first, end).
struct ShardRange {
  int first = 0;
  int end = kShards;
};

// Each lane of a cluster owns a run of the shards.
constexpr int lane_of(int shard, int lanes) { return shard * lanes / kShards; }

constexpr ShardRange shards_of(int lane, int lanes) {
  return {(lane * kShards + lanes - 1) / lanes, ((lane + 1) * kShards + lanes - 1) / lanes};
}

}  // namespace clickmill
