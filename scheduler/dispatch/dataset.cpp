#include "scheduler/dispatch/dataset.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/os/piped_input.h"
#include "data/dataset/bad_rows.h"
#include "data/dataset/stretches.h"

namespace clickmill {

Dataset::Dataset(std::vector<pb::Layout> files, const pb::ModelSignature& signature,
                 const DatasetSize& size, const Path& scratch_folder)
    : files_(std::move(files)), size_(size) {
  if (!signature.has_sequence() && std::ranges::none_of(files_, &pb::Layout::has_unique_column))
    return;
  sorted_ = std::make_unique<SortedDataset>(
      files_, signature, scratch_folder.empty() ? temp_folder() : scratch_folder);
  size_.rows = static_cast<double>(sorted_->rows());
}

Dataset Dataset::for_scoring(std::vector<pb::Layout> layouts, const pb::ModelSignature& signature,
                             bool with_label, const Path& scratch_folder) {
  const DatasetSize size = check_first_rows(layouts, signature);
  if (size.rows == 0 && with_label && !layouts.empty()) {
    const pb::Selection& wanted = layouts[0].selection();
    if (wanted.has_column()) {
      throw bad_input("{}: split.column has no value from {} on{}, so there are no rows to score",
                      layouts[0].path(), quoted_text(wanted.least()),
                      wanted.below().empty() ? "" : " and below " + quoted_text(wanted.below()));
    }
    throw bad_input("{}: no rows to score{}", layouts[0].path(),
                    layouts[0].has_selection() ? "; raise split.valid or split.test" : "");
  }
  return {std::move(layouts), signature, size, scratch_folder};
}

const pb::Layout* Dataset::endless() const {
  const auto found = std::ranges::find_if(files_, has_piped_rest, &pb::Layout::full_path);
  return sorted_ || found == files_.end() ? nullptr : &*found;
}

void Dataset::say_repeats(RunLog& log) const {
  if (sorted_ && sorted_->repeated_rows() > 0)
    log.say("dropped " + count_of(sorted_->repeated_rows(), "repeated row"));
}

pb::BadRowTally Dataset::first_tally() const {
  pb::BadRowTally tally;
  if (sorted_) add_bad_rows(sorted_->bad_rows(), UINT64_MAX, tally);
  return tally;
}

void Dataset::count_bad_rows(const pb::BadRows& of_chunk, pb::BadRowTally& tally) const {
  add_bad_rows(of_chunk, files_[0].max_bad_rows(), tally);
}

std::string Dataset::read_in_stretches(const Path& folder, bool uneven) {
  if (sorted_ || folder.empty()) return "";
  const StretchLimits limits = stretch_limits(files_);
  if (limits.shortest && uneven)
    return "their click rate is uneven, which shuffling them would mend";
  restart_folder_ = folder;
  shortest_stretch_ = limits.shortest;
  return limits.obstacle;
}

std::vector<pb::Layout> Dataset::files_for(const ChunkOptions& options) const {
  return shortest_stretch_ ? in_stretches(files_, options, *shortest_stretch_, restart_folder_)
                           : files_;
}

uint64_t Dataset::stretches(int64_t rows_each) const {
  uint64_t hash = 0;
  for (const pb::Layout& file : files_for({rows_each, size_.bytes_per_row, 0})) {
    if (file.stretch_bytes() > 0)
      hash = hash_of(hash, file.stretch_bytes(), file.decoder_version());
  }
  return hash;
}

ChunkSource Dataset::chunks(int64_t rows_each, std::optional<uint64_t> seed,
                            bool may_use_stretches) const {
  const ChunkOptions options{rows_each, size_.bytes_per_row, seed};
  if (sorted_) return sorted_->chunks(options);
  return [planner = std::make_shared<ChunkPlanner>(may_use_stretches ? files_for(options) : files_,
                                                   options)] { return planner->next(); };
}

Rows Dataset::sample(const pb::ModelSignature& signature, int64_t count) const {
  constexpr uint64_t kMostBytes = 64 << 20;  // With the pool, well within what is kept of a pipe.
  const ChunkOptions options{std::min<int64_t>(count, 4096), size_.bytes_per_row, 0, kMostBytes};
  ChunkPlanner planner(files_, options);
  const ChunkSource next = sorted_ ? sorted_->chunks(options) : [&] { return planner.next(); };
  RowParser parser(signature);
  Rows rows;
  uint64_t bytes = 0;
  for (std::optional<pb::Chunk> chunk;
       std::cmp_less(rows.size(), count) && bytes < kMostBytes && (chunk = next());) {
    for (pb::Block& block : *chunk->mutable_blocks()) {
      bytes += block.contents().size();
      // A slice of Parquet is a range of rows, and may have far more than are wanted.
      const pb::Layout& layout = chunk->layouts(static_cast<int>(block.layout()));
      if (layout.parquet() && !layout.streamed())
        block.set_end(std::min(block.end(), block.begin() + options.rows));
    }
    parser.append(*chunk, rows);
  }
  rows.weights.resize(rows.size(), 1);
  for (size_t row = 0; row < rows.size() && files_[0].has_kept_negatives(); ++row) {
    if (rows.labels[row * signature.tasks_size()] == 0)
      rows.weights[row] /= static_cast<float>(files_[0].kept_negatives());
  }
  return rows;
}

int64_t Dataset::chunk_rows(int64_t batch, int workers) const {
  double most = 1 << 13;
  int chunks_each = 32;
  if (shortest_stretch_) {
    // Stretches are shuffled only within a chunk, so chunks are long, above all for a lone worker.
    constexpr double kMostCells = 1 << 22;
    most = std::min(kMostCells / std::max(16U, files_[0].columns()),
                    kMostTextInStretches / size_.bytes_per_row);
    if (workers <= 1) chunks_each = 4;
  }
  const auto fair =
      static_cast<int64_t>(std::min(most, size_.rows / chunks_each / std::max(1, workers)));
  return std::max<int64_t>(1, fair / batch) * batch;
}

void Dataset::list_files(pb::WorkerSetup& setup) const {
  for (const pb::Layout& file : files_) {
    if (is_kept_pipe(file.full_path())) continue;
    pb::Layout& listed = *setup.add_files();
    listed.set_path(file.full_path());
    listed.set_stored_bytes(file.stored_bytes());
  }
}

}  // namespace clickmill
