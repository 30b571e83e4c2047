#pragma once

#include <string>
#include <vector>

#include "core/data/log_file.h"

namespace clickmill {

// What the settings, or Criteo's layout, say of a log's columns before any row is read.
struct Columns {
  pb::Schema schema;
  std::vector<bool> undecided;  // For each field, whether its rows may show it to be a number.
  std::vector<std::string> left_out;
};

// Throws unless all the files have the first one's columns.
Columns declare_columns(const std::vector<LogFile>& files, const DataSettings& settings);

}  // namespace clickmill
