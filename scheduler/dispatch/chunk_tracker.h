#pragma once

#include <map>

#include "proto/model.pb.h"
#include "scheduler/dispatch/chunk_feed.h"

namespace clickmill {

// Tracks which worker holds each chunk of an epoch, and how much of the chunk is safely trained. A
// chunk is kept until it is fully trained, so that its remainder can go to another worker.
class ChunkTracker {
 public:
  // `chunks` yields the whole epoch, and `cursor` says which chunks are already done.
  ChunkTracker(ChunkSource chunks, const pb::DataCursor& cursor);

  bool has_chunk() { return free_chunk() != open_.end() || feed_.peek() != nullptr; }
  pb::Chunk assign(int worker);
  void mark(int worker, const pb::ChunkMark& mark);

  // What becomes of a worker's chunks when it stops.
  enum class End { kFinished, kPaused, kLost };
  void release(int worker, End end);

  bool finished() { return open_.empty() && feed_.peek() == nullptr; }
  // The fraction of the epoch that has been assigned.
  double assigned() const { return assigned_; }
  // Call it only while no worker holds a chunk.
  void write_to(pb::DataCursor& cursor) const;

 private:
  static constexpr int kNobody = -1;

  struct Open {
    pb::Chunk chunk;
    int worker = kNobody;
  };

  std::map<uint64_t, Open>::iterator free_chunk();

  ChunkFeed feed_;
  std::map<uint64_t, Open> open_;
  uint64_t next_chunk_;
  double assigned_ = 0;
};

}  // namespace clickmill
