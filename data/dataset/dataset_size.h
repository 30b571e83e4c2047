#pragma once

#include <vector>

#include "proto/chunk.pb.h"
#include "proto/signature.pb.h"

namespace clickmill {

struct DatasetSize {
  double rows = 0;
  double bytes_per_row = 1;
};

// Parses the first rows, so that an error in them is reported at once, and estimates the dataset's
// size.
DatasetSize check_first_rows(const std::vector<pb::Layout>& files,
                             const pb::ModelSignature& signature);

}  // namespace clickmill
