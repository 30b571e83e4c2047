#pragma once

#include <cstdint>
#include <vector>

#include "base/os/pages.h"
#include "data/dataset/chunk_planner.h"
#include "data/encode/rows.h"
#include "data/sequence/sorter.h"

namespace clickmill {

// A dataset that is sorted by sequence key and time, deduplicated, and cut into windows; without
// sequences each row is a window. The constructor reads the whole dataset once, in fixed memory,
// and stores the result in an unnamed file in `folder`.
class SortedDataset {
 public:
  SortedDataset(std::vector<pb::Layout> files, const pb::ModelSignature& signature,
                const Path& folder, size_t sort_memory = 128 << 20);

  uint64_t rows() const { return rows_; }
  // Rows are numbered in the files' order, counting duplicates and bad rows.
  const pb::BadRows& bad_rows() const { return bad_rows_; }
  uint64_t repeated_rows() const { return repeated_rows_; }
  // For prediction only: the rows that were dropped since they repeat `row`.
  std::vector<uint64_t> repeats_of(uint64_t row) const;
  // For prediction only: the KeptCells of all rows.
  std::string_view kept() const { return kept_.bytes(); }
  // With a seed, windows come in random order. The source borrows this dataset.
  ChunkSource chunks(const ChunkOptions& options) const;

 private:
  // A run of whole windows, which is the unit of shuffling.
  struct Piece {
    uint64_t offset = 0;
    uint64_t bytes = 0;
    uint64_t rows = 0;
  };

  void add_rows(std::vector<pb::Layout> files, const pb::ModelSignature& signature, Sorter by_name,
                Sorter& sorter, File kept_file);

  uint64_t rows_ = 0;
  uint64_t rows_read_ = 0;
  uint64_t repeated_rows_ = 0;
  pb::BadRows bad_rows_;
  // Sorted pairs of a first row's number and its duplicate's.
  std::vector<std::pair<uint64_t, uint64_t>> repeats_;
  std::vector<Piece> pieces_;
  Pages windows_;
  Pages kept_;
};

}  // namespace clickmill
