#pragma once

#include <vector>

#include "data/dataset/data_file.h"

namespace clickmill {

struct Split {
  std::vector<DataFile> train;
  std::vector<DataFile> valid;
  std::vector<DataFile> test;
  std::vector<DataFile> whole;        // What was split.
  std::vector<std::string> warnings;  // Of files that were given twice.
};

// Opens a job's files, and applies `data.limit` and the split. Nothing is copied: each part is the
// same files, with a range of bytes or a test that its rows pass. A limit or a split by position
// reads the log to find its cuts.
//
// `with_history` is for a model of sequences: the parts to be scored then keep the rest of the log,
// as history.
Split open_and_split(const DataSettings& data, const SplitSettings& split,
                     bool with_history = false, const pb::Schema& known = pb::Schema());

// A part of the split that also reads the rest of the log, to find the rows that it repeats.
std::vector<DataFile> among_repeats(const std::vector<DataFile>& part, const Split& split);

// The same for the same rows, whatever the files' names, order and compression.
uint64_t fingerprint_of(const std::vector<DataFile>& files, double rows);

}  // namespace clickmill
