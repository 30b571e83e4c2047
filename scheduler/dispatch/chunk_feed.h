#pragma once

#include <optional>
#include <thread>

#include "base/queue.h"
#include "data/dataset/chunk_planner.h"

namespace clickmill {

// The chunks of one pass. A thread of its own plans ahead, since that may mean inflating gzip.
class ChunkFeed {
 public:
  explicit ChunkFeed(ChunkSource chunks) {
    planner_ = std::jthread([this, chunks = std::move(chunks)] {
      try {
        while (std::optional<pb::Chunk> chunk = chunks()) {
          if (!planned_.push(std::move(*chunk))) return;
        }
        planned_.close();
      } catch (...) {
        planned_.close(std::current_exception());
      }
    });
  }
  ChunkFeed(const ChunkFeed&) = delete;
  ChunkFeed& operator=(const ChunkFeed&) = delete;
  ~ChunkFeed() { planned_.close(); }

  // Null at the end.
  const pb::Chunk* peek() {
    if (!next_) next_ = planned_.pop();
    return next_ ? &*next_ : nullptr;
  }
  // Removes and returns the chunk that peek() has shown.
  pb::Chunk take() { return *std::exchange(next_, std::nullopt); }

 private:
  std::optional<pb::Chunk> next_;
  Queue<pb::Chunk> planned_{2};
  std::jthread planner_;
};

}  // namespace clickmill
