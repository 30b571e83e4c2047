#include "data/dataset/stretches.h"

#include <algorithm>
#include <cmath>

#include "base/hash.h"
#include "base/os/file_digest.h"
#include "base/os/piped_input.h"
#include "data/io/text_stream.h"

namespace clickmill {
namespace {

double text_of(const pb::Layout& file) {
  return static_cast<double>(file.stored_bytes()) * file.expansion();
}

// The name changes with all that a restart point depends on, so no stale one is ever used.
std::string name_of_points(const pb::Layout& file) {
  const uint64_t how_read =
      hash_of(stamp_of(file.full_path()), file.stretch_bytes(), file.rows_begin(), file.separator(),
              file.quoted(), decoder_version());
  return fmt::format("{:016x}", hash_bytes(file.header(), how_read));
}

}  // namespace

std::optional<uint64_t> shortest_stretch(const std::vector<pb::Layout>& files) {
  uint64_t bytes = 0;
  std::vector<const pb::Layout*> streamed;
  for (const pb::Layout& file : files) {
    bytes += file.stored_bytes();
    if (!file.streamed()) continue;
    if (file.parquet() || file.has_rows_end() || is_kept_pipe(file.full_path()))
      return std::nullopt;
    streamed.push_back(&file);
  }
  if (streamed.empty() || bytes <= kSmallDataset) return std::nullopt;
  // A frame of any other file is no longer than the smallest of these.
  constexpr size_t kProbedFiles = 16;
  std::ranges::stable_sort(streamed, std::greater(), &pb::Layout::stored_bytes);
  streamed.resize(std::min(streamed.size(), kProbedFiles));
  uint64_t shortest = 64 << 10;
  for (const pb::Layout* file : streamed) {
    const std::optional<uint64_t> frame = longest_frame(*file);
    if (!frame) return std::nullopt;
    shortest = std::max(shortest, *frame);
  }
  return shortest;
}

std::vector<pb::Layout> in_stretches(std::vector<pb::Layout> files, const ChunkOptions& options,
                                     uint64_t shortest, const Path& folder) {
  // A shuffled chunk has a stretch of each file, in proportion to their sizes. Each stretch costs a
  // restart point, so among many files a chunk has only so many.
  constexpr double kMostInChunk = 16;
  const double chunk_text = static_cast<double>(options.rows) * options.bytes_per_row;
  double all_text = 0;
  for (const pb::Layout& file : files) all_text += text_of(file);
  all_text *= std::min(1.0, kMostInChunk / static_cast<double>(files.size()));
  for (pb::Layout& file : files) {
    if (!file.streamed()) continue;
    const double share = options.seed ? std::min(1.0, text_of(file) / all_text) : 1;
    file.set_stretch_bytes(
        std::max(shortest, static_cast<uint64_t>(share * chunk_text / file.expansion()) + 1));
    file.set_decoder_version(decoder_version());
    file.set_restart_points(std::filesystem::absolute(folder) / name_of_points(file));
  }
  return files;
}

}  // namespace clickmill
