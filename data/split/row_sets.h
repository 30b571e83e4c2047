// Which rows of which files a model was trained on, so that no later job tests it on them.
#pragma once

#include <vector>

#include "data/dataset/data_file.h"
#include "proto/model.pb.h"

namespace clickmill {

// The rows that a file's layout selects. A copy of the file, in any format, gives the same.
pb::RowSet rows_of(const DataFile& file);

// False only if no row can be in both.
bool may_overlap(const pb::RowSet& a, const pb::RowSet& b);

// The first of `files` that may have a row of `rows`, or null.
const DataFile* first_overlapping(const std::vector<DataFile>& files,
                                  const google::protobuf::RepeatedPtrField<pb::RowSet>& rows);

}  // namespace clickmill
