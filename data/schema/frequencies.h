#pragma once

#include <vector>

#include "proto/chunk.pb.h"
#include "proto/schema.pb.h"

namespace clickmill {

// Fills in the schema's FREQUENCY fields, if it has any, from a pass over all of the training rows.
void count_frequencies(std::vector<pb::Layout> files, pb::Schema& schema);

}  // namespace clickmill
