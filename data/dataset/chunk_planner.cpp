#include "data/dataset/chunk_planner.h"

#include <algorithm>
#include <map>

namespace clickmill {
namespace {

constexpr int64_t kBlocksPerChunk = 128;
constexpr size_t kMostPooledBlocks = 1 << 16;
constexpr uint64_t kLargestChunk = 32 << 20;

}  // namespace

ChunkPlanner::ChunkPlanner(std::vector<pb::Layout> files, const ChunkOptions& options)
    : files_(std::move(files)),
      options_(options),
      pools_(options.seed.has_value()),
      random_(options.seed.value_or(0)) {
  if (options.seed) random_.shuffle(files_);
  for (const pb::Layout& file : files_) {
    total_bytes_ += file.stored_bytes();
    pools_ = pools_ && file.stretch_bytes() == 0;
  }
}

std::optional<ChunkPlanner::Pooled> ChunkPlanner::read_block() {
  for (;;) {
    while (opened_ < files_.size() && open_.size() < (options_.seed ? kMostOpenFiles : 1)) {
      BlockOptions blocks{options_.rows, options_.bytes_per_row, std::nullopt};
      if (options_.seed) {
        blocks.rows = std::max<int64_t>(1, options_.rows / kBlocksPerChunk);
        blocks.seed = random_.bits();
      }
      open_.push_back({opened_, BlockSource::open(files_[opened_], blocks)});
      ++opened_;
    }
    if (open_.empty()) return std::nullopt;
    const auto behind = std::ranges::min_element(
        open_, {}, [](const OpenFile& file) { return file.source->share_done(); });
    if (auto counted = behind->source->next()) {
      rows_read_ += counted->rows;
      return Pooled{behind->file, std::move(*counted)};
    }
    closed_bytes_ += files_[behind->file].stored_bytes();
    open_.erase(behind);
  }
}

std::optional<ChunkPlanner::Pooled> ChunkPlanner::draw_block() {
  if (!pools_) return read_block();
  while (pooled_bytes_ <= options_.pool_bytes && pool_.size() < kMostPooledBlocks) {
    std::optional<Pooled> block = read_block();
    if (!block) break;
    pooled_bytes_ += block->counted.block.contents().size();
    pool_.push_back(std::move(*block));
  }
  if (pool_.empty()) return std::nullopt;
  std::swap(pool_[random_.below(pool_.size())], pool_.back());
  Pooled drawn = std::move(pool_.back());
  pool_.pop_back();
  pooled_bytes_ -= drawn.counted.block.contents().size();
  return drawn;
}

double ChunkPlanner::expected_rows() const {
  if (seen_all()) return rows_read_;
  auto bytes_read = static_cast<double>(closed_bytes_);
  for (const OpenFile& open : open_) {
    bytes_read += open.source->share_done() * static_cast<double>(files_[open.file].stored_bytes());
  }
  return rows_read_ * static_cast<double>(total_bytes_) / std::max(1.0, bytes_read);
}

std::optional<pb::Chunk> ChunkPlanner::next() {
  pb::Chunk chunk;
  std::map<size_t, int> layout_of_file;
  const double goal = rows_planned_ + static_cast<double>(options_.rows);
  for (uint64_t bytes = 0; rows_planned_ < goal && bytes < kLargestChunk;) {
    std::optional<Pooled> drawn = draw_block();
    if (!drawn) break;
    const auto [layout, is_new] = layout_of_file.try_emplace(drawn->file, chunk.layouts_size());
    if (is_new) *chunk.add_layouts() = files_[drawn->file];
    pb::Block& block = *chunk.add_blocks() = std::move(drawn->counted.block);
    block.set_layout(layout->second);
    const pb::Layout& file = files_[drawn->file];
    bytes += static_cast<uint64_t>(static_cast<double>(bytes_in(block)) *
                                   (file.stretch_bytes() > 0 ? file.expansion() : 1));
    rows_planned_ += drawn->counted.rows;
  }
  if (chunk.blocks().empty()) return std::nullopt;
  chunk.set_id(chunks_++);
  chunk.set_progress_begin(progress_);
  progress_ = std::clamp(rows_planned_ / std::max(1.0, expected_rows()), progress_, 1.0);
  chunk.set_progress_end(progress_);
  return chunk;
}

}  // namespace clickmill
