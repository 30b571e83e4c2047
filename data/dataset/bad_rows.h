// Rows that cannot be read, of which data.max_bad_rows lets a pass skip some.
#pragma once

#include <string>

#include "base/error.h"
#include "proto/chunk.pb.h"
#include "proto/schema.pb.h"

namespace clickmill {

// The error that ends a pass which may skip `most` rows.
Error one_too_many(const pb::BadRow& row, uint64_t most);

// A chunk that is read again counts once. Throws if there are then more than `most`.
void add_bad_rows(const pb::BadRows& of_chunk, uint64_t most, pb::BadRowTally& tally);

// "skipped 3 bad rows, such as log.csv:7:1: ..."
std::string describe(const pb::BadRowTally& tally);

}  // namespace clickmill
