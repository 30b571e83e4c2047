// Splits a dataset into training, validation and test parts.
#pragma once

#include <vector>

#include "data/dataset/data_file.h"

namespace clickmill {

struct Split {
  std::vector<DataFile> train;
  std::vector<DataFile> valid;
  std::vector<DataFile> test;
  std::vector<DataFile> whole;        // The files before the split.
  std::vector<std::string> warnings;  // About files that were given twice.
};

// Opens a job's files, and applies `data.limit` and the split. Nothing is copied: each part is the
// same files, with a range of bytes or a filter on rows. A limit or a split by position reads the
// dataset to find where to cut.
//
// `with_history` is for a sequence model: the parts to be scored then keep the rest of the dataset
// as history. `by_offset` is as a manifest's split_by_offset.
Split open_and_split(const DataSettings& data, const SplitSettings& split,
                     bool with_history = false,
                     const pb::ModelSignature& known = pb::ModelSignature(),
                     bool by_offset = false);

// Returns `part`, set to read the rest of the dataset too, so that rows which duplicate a row of
// another part can be found.
std::vector<DataFile> among_repeats(const std::vector<DataFile>& part, const Split& split);

// A hash that is the same for the same rows, whatever the files' names, order and compression.
uint64_t fingerprint_of(const std::vector<DataFile>& files, double rows);

// Whether a model of format 1 or 2 stored that for these files. Its estimate of the rows of a long
// Parquet dataset may differ a little from `rows`.
bool has_fingerprint(const std::vector<DataFile>& files, double rows, uint64_t fingerprint);

inline bool has_parquet(const std::vector<DataFile>& files) {
  return std::ranges::any_of(files, [](const DataFile& file) { return file.layout.parquet(); });
}

}  // namespace clickmill
