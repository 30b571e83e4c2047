#include "data/dataset/stretches.h"

#include <algorithm>
#include <cmath>

#include "base/hash.h"
#include "base/os/piped_input.h"
#include "data/io/text_stream.h"

namespace clickmill {
namespace {

double text_of(const pb::Layout& file) {
  return static_cast<double>(file.stored_bytes()) * file.expansion();
}

// The name changes with all that a restart point depends on, so no stale one is used. It does not
// depend on the host, since a job may resume on another.
std::string name_of_points(const pb::Layout& file) {
  const auto modified = std::filesystem::last_write_time(file.full_path()).time_since_epoch();
  const uint64_t how_read = hash_of(hash_bytes(file.full_path()), file.stored_bytes(),
                                    modified.count(), file.stretch_bytes(), file.rows_begin(),
                                    file.separator(), file.quoted(), decoder_version());
  return fmt::format("{:016x}", hash_bytes(file.header(), how_read));
}

}  // namespace

StretchLimits stretch_limits(const std::vector<pb::Layout>& files) {
  uint64_t bytes = 0;
  for (const pb::Layout& file : files) {
    if (is_kept_pipe(file.full_path())) return {};
    bytes += file.streamed() ? file.stored_bytes() : 0;
  }
  if (bytes <= kSmallDataset) return {};
  uint64_t shortest = 64 << 10;
  for (const pb::Layout& file : files) {
    if (!file.streamed()) continue;
    if (file.parquet() || file.has_rows_end())
      return {std::nullopt, "they are cut by position or by data.limit"};
    const std::optional<uint64_t> frame = longest_frame(file);
    if (!frame) return {std::nullopt, file.path() + " has long zstd frames, which pzstd avoids"};
    shortest = std::max(shortest, *frame);
  }
  return {shortest};
}

std::vector<pb::Layout> in_stretches(std::vector<pb::Layout> files, const ChunkOptions& options,
                                     uint64_t shortest, const Path& folder) {
  // A shuffled chunk has a stretch of each file, in proportion to their sizes. Each stretch costs a
  // restart point, so of more than 16 files a chunk has only 16.
  constexpr double kMostInChunk = 16;
  const double chunk_text =
      std::min(kMostTextInStretches, static_cast<double>(options.rows) * options.bytes_per_row);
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
