// A random split goes by each row's number, which is the same however a file is stored. A large
// plain file is read in ranges from all over it, so its rows are counted first.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "proto/chunk.pb.h"

namespace clickmill {

struct RowStart {
  uint64_t offset;
  uint64_t row;
};

// Every few rows of a file, and then its end.
using RowIndex = std::vector<RowStart>;

// Reads the whole file, but only once for all the passes of a process.
std::shared_ptr<const RowIndex> row_index_of(const pb::Layout& layout);

}  // namespace clickmill
