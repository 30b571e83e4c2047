// Recognises training rows by their content, whichever file they are in now and whatever other
// columns it has.
#pragma once

#include "data/encode/rows.h"
#include "proto/model.pb.h"

namespace clickmill {

// A hash of each labelled row's label and keys.
std::vector<uint32_t> hash_rows(const Rows& rows, const pb::ModelSignature& signature);

// `sample` is of a dataset that has `rows`.
pb::RowHashes summarise(std::vector<uint32_t> sample, double rows);

enum class Overlap { kFound, kRuledOut, kUnknown };
// Whether more of some rows are in the trained sample than the log's own repeats explain.
Overlap overlap_of(std::vector<uint32_t> rows, const pb::RowHashes& trained);

}  // namespace clickmill
