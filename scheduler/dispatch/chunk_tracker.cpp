#include "scheduler/dispatch/chunk_tracker.h"

#include <algorithm>

namespace clickmill {

ChunkTracker::ChunkTracker(ChunkSource chunks, const pb::DataCursor& cursor)
    : feed_(std::move(chunks)), next_chunk_(cursor.next_chunk()) {
  while (feed_.peek() != nullptr && feed_.peek()->id() < next_chunk_) {
    pb::Chunk chunk = feed_.take();
    assigned_ = chunk.progress_end();
    const auto mark = std::ranges::find(cursor.unfinished(), chunk.id(), &pb::ChunkMark::chunk);
    if (mark == cursor.unfinished().end()) continue;
    chunk.set_windows_done(mark->windows());
    chunk.set_again(mark->again());
    open_[mark->chunk()] = {std::move(chunk)};
  }
}

std::map<uint64_t, ChunkTracker::Open>::iterator ChunkTracker::free_chunk() {
  return std::ranges::find(open_, kNobody, [](const auto& each) { return each.second.worker; });
}

pb::Chunk ChunkTracker::assign(int worker) {
  auto open = free_chunk();
  if (open == open_.end()) {
    open = open_.emplace(next_chunk_++, Open{feed_.take()}).first;
    assigned_ = open->second.chunk.progress_end();
  }
  open->second.worker = worker;
  return open->second.chunk;
}

void ChunkTracker::mark(int worker, const pb::ChunkMark& mark) {
  const auto open = open_.find(mark.chunk());
  if (open == open_.end() || open->second.worker != worker) return;
  open->second.chunk.set_windows_done(mark.windows());
  if (mark.finished()) open_.erase(open);
}

void ChunkTracker::release(int worker, End end) {
  if (end == End::kFinished)
    std::erase_if(open_, [&](const auto& each) { return each.second.worker == worker; });
  for (auto& [id, open] : open_) {
    if (open.worker != worker) continue;
    open.worker = kNobody;
    if (end == End::kLost) open.chunk.set_again(true);
  }
}

void ChunkTracker::write_to(pb::DataCursor& cursor) const {
  cursor.set_next_chunk(next_chunk_);
  cursor.clear_unfinished();
  for (const auto& [id, open] : open_) {
    pb::ChunkMark& mark = *cursor.add_unfinished();
    mark.set_chunk(id);
    mark.set_windows(open.chunk.windows_done());
    mark.set_again(open.chunk.again());
  }
}

}  // namespace clickmill
