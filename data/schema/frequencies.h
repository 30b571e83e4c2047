#pragma once

#include <vector>

#include "proto/chunk.pb.h"
#include "proto/signature.pb.h"

namespace clickmill {

// Fills in the signature's FREQUENCY features, if it has any, from a pass over all of the training
// rows.
void count_frequencies(std::vector<pb::Layout> files, pb::ModelSignature& signature);

}  // namespace clickmill
