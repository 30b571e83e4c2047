#pragma once

#include <cstdint>
#include <vector>

#include "base/os/pages.h"
#include "data/dataset/chunk_planner.h"
#include "data/encode/rows.h"
#include "data/sequence/sorter.h"

namespace clickmill {

// A log that is sorted by key and time, rid of repeated rows, and cut into windows; without
// sequences each row is a window. Making it reads the whole log once, in fixed memory; the result
// lies in a nameless file in `folder`.
class SortedDataset {
 public:
  SortedDataset(std::vector<pb::Layout> files, const pb::Schema& schema, const Path& folder,
                size_t sort_memory = 128 << 20);

  uint64_t rows() const { return rows_; }
  // Rows are numbered in the files' order, the repeated and the bad ones too.
  const pb::BadRows& bad_rows() const { return bad_rows_; }
  uint64_t repeated_rows() const { return repeated_rows_; }
  // For prediction only: the rows that were dropped since they repeat `row`.
  std::vector<uint64_t> repeats_of(uint64_t row) const;
  // Likewise: the KeptCells of all rows.
  std::string_view kept() const { return kept_.bytes(); }
  // With a seed, windows come in random order. The source borrows this log.
  ChunkSource chunks(const ChunkOptions& options) const;

 private:
  // Some whole windows.
  struct Piece {
    uint64_t offset = 0;
    uint64_t bytes = 0;
    uint64_t rows = 0;
  };

  void add_rows(std::vector<pb::Layout> files, const pb::Schema& schema, Sorter by_name,
                Sorter& sorter, File kept_file);

  uint64_t rows_ = 0;
  uint64_t rows_read_ = 0;
  uint64_t repeated_rows_ = 0;
  pb::BadRows bad_rows_;
  std::vector<std::pair<uint64_t, uint64_t>> repeats_;  // The first row and its repeat, in order.
  std::vector<Piece> pieces_;
  Pages windows_;
  Pages kept_;
};

}  // namespace clickmill
