#pragma once

#include <vector>

#include "core/data/log_file.h"

namespace clickmill {

struct Split {
  std::vector<LogFile> train;
  std::vector<LogFile> valid;
  std::vector<LogFile> test;
};

// Opens a job's files, and applies `data.limit` and the split. Nothing is copied: each part is the
// same files, with a range of bytes or a test that its rows pass. A limit or a split by position
// reads the log to find its cuts.
Split open_and_split(const DataSettings& data, const SplitSettings& split);

// The same for the same rows of the same files, wherever those lie.
uint64_t fingerprint_of(const std::vector<LogFile>& files);

}  // namespace clickmill
