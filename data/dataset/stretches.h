// Decides which datasets workers read in stretches (see data/io/stretch_reader.h), and how long
// those are.
#pragma once

#include <vector>

#include "base/os/file.h"
#include "data/dataset/chunk_planner.h"

namespace clickmill {

// Rows are shuffled within a chunk, so one of stretches is as long as memory allows.
inline constexpr double kMostTextInStretches = 16 << 20;

// The least stored bytes that a stretch of these files must have. Returns nothing if none is
// streamed, or if the scheduler must read them: a small dataset, a pipe, zstd in one frame, or a
// file that is cut by position.
std::optional<uint64_t> shortest_stretch(const std::vector<pb::Layout>& files);

// Sets each streamed file's stretch_bytes to suit the chunks, and its restart_points to a file in
// `folder`.
std::vector<pb::Layout> in_stretches(std::vector<pb::Layout> files, const ChunkOptions& options,
                                     uint64_t shortest, const Path& folder);

}  // namespace clickmill
