#include <algorithm>
#include <numeric>

#include "compute/passes/passes.h"

namespace clickmill {

// Largest first, each at the lowest offset that is free for all of its life.
MemoryPlan plan_memory(const std::vector<Lifetime>& buffers) {
  constexpr int64_t kCacheLine = 64;
  std::vector<size_t> order(buffers.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t id) { return buffers[id].bytes; });

  MemoryPlan plan{std::vector<int64_t>(buffers.size())};
  std::vector<size_t> placed;  // By offset.
  const auto offset_of = [&](size_t id) { return plan.offsets[id]; };
  for (const size_t id : order) {
    const Lifetime& buffer = buffers[id];
    if (buffer.last < buffer.first) continue;
    int64_t offset = 0;
    for (const size_t other : placed) {
      if (buffers[other].last < buffer.first || buffer.last < buffers[other].first) continue;
      if (offset + buffer.bytes <= offset_of(other)) break;
      offset = std::max(offset, round_up(offset_of(other) + buffers[other].bytes, kCacheLine));
    }
    plan.offsets[id] = offset;
    plan.bytes = std::max(plan.bytes, round_up(offset + buffer.bytes, kCacheLine));
    placed.insert(std::ranges::upper_bound(placed, offset, {}, offset_of), id);
  }
  return plan;
}

}  // namespace clickmill
