#include "scheduler/log.h"

#include "core/base/error.h"
#include "core/data/rows.h"

namespace clickmill {

Log::Log(std::vector<pb::Layout> files, const pb::Schema& schema, double rows, double bytes_per_row,
         const Path& scratch_folder)
    : files_(std::move(files)), rows_(rows), bytes_per_row_(bytes_per_row) {
  if (!schema.has_sequence()) return;
  sequences_ = std::make_unique<SequenceLog>(files_, schema, scratch_folder);
  rows_ = static_cast<double>(sequences_->rows());
}

Log Log::for_scoring(const std::vector<LogFile>& files, const pb::Schema& schema, bool with_label,
                     const Path& scratch_folder) {
  constexpr double kCheckedRows = 20'000;
  std::vector<pb::Layout> layouts = bind_columns(files, schema, with_label);
  ChunkPlanner planner(layouts, {.rows = 4096});
  RowParser parser(schema);
  Rows parsed;
  double rows = 0;
  double bytes = 0;
  double share = 1;
  for (std::optional<pb::Chunk> chunk; rows < kCheckedRows && (chunk = planner.next());) {
    parser.parse(*chunk, parsed);
    rows += static_cast<double>(parsed.size());
    share = chunk->progress_end();
    for (const pb::Block& block : chunk->blocks()) {
      bytes += static_cast<double>(block.end() - block.begin());
    }
  }
  if (rows == 0 && with_label && !files.empty()) {
    const pb::Selection& wanted = layouts[0].selection();
    if (wanted.has_column()) {
      throw bad_input("{}: split.column has no value from {} on{}, so there are no rows to score",
                      layouts[0].path(), quoted_text(wanted.least()),
                      wanted.below().empty() ? "" : " and below " + quoted_text(wanted.below()));
    }
    throw bad_input("{}: no rows to score{}", layouts[0].path(),
                    layouts[0].has_selection() ? "; raise split.valid or split.test" : "");
  }
  const double bytes_per_row = rows > 0 ? bytes / rows : 1;
  return {std::move(layouts), schema, rows > 0 ? rows / share : 0, bytes_per_row, scratch_folder};
}

ChunkSource Log::chunks(int64_t rows_each, std::optional<uint64_t> seed) const {
  const ChunkOptions options{rows_each, bytes_per_row_, seed};
  if (sequences_) return sequences_->chunks(options);
  return [planner = std::make_shared<ChunkPlanner>(files_, options)] { return planner->next(); };
}

int64_t Log::chunk_rows(int64_t batch, int workers) const {
  constexpr int kChunksEach = 32;
  constexpr int64_t kMostRows = 1 << 13;
  const int64_t fair =
      std::min(kMostRows, static_cast<int64_t>(rows_) / kChunksEach / std::max(1, workers));
  return std::max<int64_t>(1, fair / batch) * batch;
}

void Log::list_files(pb::WorkerSetup& setup) const {
  for (const pb::Layout& file : files_) {
    pb::Layout& listed = *setup.add_files();
    listed.set_path(file.full_path());
    listed.set_stored_bytes(file.stored_bytes());
  }
}

}  // namespace clickmill
