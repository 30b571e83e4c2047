#include "scheduler/dispatch/chunk_tracker.h"

#include <gmock/gmock.h>

#include "base/random.h"

namespace clickmill {
namespace {

ChunkSource numbered_chunks(uint64_t count) {
  return [count, id = uint64_t{0}]() mutable -> std::optional<pb::Chunk> {
    pb::Chunk chunk;
    chunk.set_id(id++);
    return id <= count ? std::optional(chunk) : std::nullopt;
  };
}

TEST(ChunkTracker, EveryWindowIsMarkedOnceWhateverIsLostPausedOrResumed) {
  constexpr uint64_t kChunks = 30;
  constexpr uint64_t kWindows = 5;
  for (uint64_t seed = 0; seed < 20; ++seed) {
    Random random(seed);
    std::optional<ChunkTracker> tracker(std::in_place, numbered_chunks(kChunks), pb::DataCursor());
    std::vector<int> trained(kChunks * kWindows);
    std::array<std::deque<pb::Chunk>, 3> held;
    while (!tracker->finished()) {
      const auto worker = static_cast<int>(random.below(held.size()));
      std::deque<pb::Chunk>& own = held[worker];
      const uint64_t event = random.below(40);
      if (event == 0) {
        for (int each = 0; each < 3; ++each) tracker->release(each, ChunkTracker::End::kPaused);
        pb::DataCursor cursor;
        tracker->write_to(cursor);
        tracker.emplace(numbered_chunks(kChunks), cursor);
        held = {};
      } else if (event == 1) {
        tracker->release(worker, ChunkTracker::End::kLost);
        own.clear();
      } else if (event < 10 && tracker->has_chunk()) {
        own.push_back(tracker->assign(worker));
      } else if (!own.empty()) {
        pb::ChunkMark mark;
        mark.set_chunk(own[0].id());
        ++trained.at(own[0].id() * kWindows + own[0].windows_done());
        own[0].set_windows_done(own[0].windows_done() + 1);
        mark.set_windows(own[0].windows_done());
        mark.set_finished(mark.windows() == kWindows);
        tracker->mark(worker, mark);
        if (mark.finished()) own.pop_front();
      }
    }
    EXPECT_THAT(trained, testing::Each(1));
  }
}

}  // namespace
}  // namespace clickmill
