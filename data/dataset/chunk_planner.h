#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "base/in_order.h"
#include "base/random.h"
#include "data/dataset/block_reader.h"
#include "data/dataset/block_source.h"

namespace clickmill {

struct ChunkOptions {
  int64_t rows = 1 << 14;
  double bytes_per_row = 256;
  std::optional<uint64_t> seed;  // Without one, rows keep their order.
  uint64_t pool_bytes = 64 << 20;
};

// Yields the chunks of one pass over a dataset, and then nullopt.
using ChunkSource = std::function<std::optional<pb::Chunk>()>;

// Cuts one pass over a dataset into chunks, the units of work that the scheduler assigns to
// workers. Each row is in exactly one chunk. The same options give the same chunks, and memory does
// not depend on the size of the dataset.
//
// With a seed, a chunk is many small blocks of rows. Files are read side by side, at speeds that
// make them end together, into a pool from which blocks are drawn at random. So a dataset that is
// sorted by time or label is still shuffled. A streamed file (one that can only be read in order,
// such as gzip) is shuffled only within the size of the pool. Stretches are not pooled, since
// each is best read soon after the one before it.
class ChunkPlanner {
 public:
  static constexpr size_t kMostOpenFiles = 64;

  ChunkPlanner(std::vector<pb::Layout> files, const ChunkOptions& options);

  std::optional<pb::Chunk> next();

  // Estimates the rows in the whole pass from what has been read so far.
  double expected_rows() const;
  // Whether every file has been read to its end, or cut into ranges.
  bool seen_all() const { return opened_ == files_.size() && open_.empty(); }

 private:
  struct OpenFile {
    size_t file;
    std::unique_ptr<BlockSource> source;
  };
  struct Pooled {
    size_t file;
    CountedBlock counted;
  };

  std::optional<Pooled> read_block();
  std::optional<Pooled> draw_block();

  std::vector<pb::Layout> files_;
  ChunkOptions options_;
  bool pools_;
  Random random_;
  size_t opened_ = 0;
  std::vector<OpenFile> open_;
  std::vector<Pooled> pool_;
  uint64_t pooled_bytes_ = 0;
  uint64_t total_bytes_ = 0;
  uint64_t closed_bytes_ = 0;
  double rows_read_ = 0;
  double rows_planned_ = 0;
  double progress_ = 0;
  uint64_t chunks_ = 0;
};

// Calls visit(layout, cells) for every row, in order, and after_chunk() after each chunk.
template <class Visit>
void scan_dataset(
    std::vector<pb::Layout> files, BlockReader& reader, const Visit& visit,
    const std::function<void()>& after_chunk = [] {}) {
  ChunkPlanner planner(std::move(files), {});
  while (const std::optional<pb::Chunk> chunk = planner.next()) {
    reader.read(*chunk, visit);
    after_chunk();
  }
}

// Calls parse(chunk) for the dataset's chunks on all the CPUs, and use(result) for each in order.
template <class Parse, class Use>
void scan_in_parallel(std::vector<pb::Layout> files, const Parse& parse, const Use& use) {
  // A slice of Parquet is far longer than a chunk of text.
  const int most_at_once = std::ranges::any_of(files, &pb::Layout::parquet) ? 4 : 32;
  ChunkPlanner planner(std::move(files), {.rows = 4096});
  InOrder<std::invoke_result_t<Parse, const pb::Chunk&>> parsing(use, most_at_once);
  while (std::optional<pb::Chunk> chunk = planner.next())
    parsing.add([&parse, own = std::move(*chunk)] { return parse(own); });
  parsing.finish();
}

}  // namespace clickmill
