// Counts and reports bad rows, which are rows that cannot be parsed. data.max_bad_rows sets how
// many one pass over the dataset may skip.
#pragma once

#include <string>

#include "base/error.h"
#include "proto/chunk.pb.h"
#include "proto/signature.pb.h"

namespace clickmill {

// The error for the bad row that exceeds a limit of `most` skipped rows.
Error one_too_many(const pb::BadRow& row, uint64_t most);

// Adds one chunk's bad rows to `tally`; a chunk that is read again counts once. Throws if the total
// exceeds `most`.
void add_bad_rows(const pb::BadRows& of_chunk, uint64_t most, pb::BadRowTally& tally);

// "skipped 3 bad rows, such as log.csv:7:1: ..."
std::string describe(const pb::BadRowTally& tally);

}  // namespace clickmill
