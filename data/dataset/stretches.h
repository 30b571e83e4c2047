// Decides which datasets workers read in stretches (see data/io/stretch_reader.h), and how long
// those are.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/os/file.h"
#include "data/dataset/chunk_planner.h"

namespace clickmill {

// Rows are shuffled within a chunk, so one of stretches is as long as memory allows.
inline constexpr double kMostTextInStretches = 16 << 20;

struct StretchLimits {
  // The least stored bytes that a stretch must have. Absent if the scheduler reads the files.
  std::optional<uint64_t> shortest;
  std::string obstacle;  // Why it must, if they are large and are no pipe.
};

StretchLimits stretch_limits(const std::vector<pb::Layout>& files);

// Sets each streamed file's stretch_bytes to suit the chunks, and its restart_points to a file in
// `folder`.
std::vector<pb::Layout> in_stretches(std::vector<pb::Layout> files, const ChunkOptions& options,
                                     uint64_t shortest, const Path& folder);

}  // namespace clickmill
