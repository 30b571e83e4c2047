#pragma once

#include <string>
#include <vector>

#include "core/data/data_settings.h"
#include "core/data/log_file.h"

namespace clickmill {

struct Survey {
  pb::Schema schema;
  std::vector<std::string> left_out;
  double rows = 0;  // Exact for a small log, and otherwise an estimate.
  bool exact = false;
  double bytes_per_row = 0;
};

// Settles the schema from the settings and from a bounded sample of the training files.
Survey survey_log(const std::vector<LogFile>& files, const DataSettings& settings);

// Where to cut `values` into at most `buckets` buckets of about equal frequency.
std::vector<double> bucket_edges(std::vector<double> values, int buckets);

}  // namespace clickmill
