// What is known of the public logs, so that they need no settings.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "data/dataset/data_file.h"

namespace clickmill {

// A file has a preset's layout if it has all its `marks`. Any other column may be absent.
struct Preset {
  using Names = std::vector<std::string>;

  std::string name;  // Empty for a log that is none of them.
  Names marks;
  std::string label;
  Names row_ids;
  Names leaks;  // Known only once the label is.
  Names categories;
  Names numbers;
  Names hours;
  Names times;
  std::map<std::string, std::string> lists;  // Each byte of a separator separates.
  std::optional<double> missing_number;
  std::string unique;
  SequenceSettings sequence;
};

Preset find_preset(const DataFile& file, const DataSettings& settings);

}  // namespace clickmill
