#pragma once

#include <vector>

#include "proto/schema.pb.h"

namespace clickmill {

struct LogSize {
  double rows = 0;
  double bytes_per_row = 1;
};

// Parses the first rows, so that a fault in them comes to light at once, and judges the log's size.
LogSize check_first_rows(const std::vector<pb::Layout>& files, const pb::Schema& schema);

}  // namespace clickmill
