#pragma once

#include <cstdint>
#include <vector>

#include "core/base/pages.h"
#include "core/data/chunk_planner.h"

namespace clickmill {

// A log that is sorted by key and time, and cut into windows. Making it reads the whole log once,
// in fixed memory; the result lies in a nameless file in `folder`.
class SequenceLog {
 public:
  SequenceLog(std::vector<pb::Layout> files, const pb::Schema& schema, const Path& folder,
              size_t sort_memory = 128 << 20);

  uint64_t rows() const { return rows_; }
  // With a seed, windows come in random order. The source borrows this log.
  ChunkSource chunks(const ChunkOptions& options) const;

 private:
  // Some whole windows.
  struct Piece {
    uint64_t offset = 0;
    uint64_t bytes = 0;
    uint64_t rows = 0;
  };

  uint64_t rows_ = 0;
  std::vector<Piece> pieces_;
  Pages windows_;
};

}  // namespace clickmill
