// Built-in column settings for public datasets such as Criteo and Avazu, so that they need no
// flags.
#pragma once

#include <string>
#include <vector>

#include "data/dataset/data_file.h"

namespace clickmill {

// A file matches a preset if it has all the columns in `marks`. Any other column may be absent.
struct Preset {
  using Names = std::vector<std::string>;

  std::string name;  // Empty if no preset matches.
  Names marks;
  std::string label;
  Names row_ids;
  Names leaks;         // Columns whose values are known only once the label is.
  DataSettings kinds;  // Here any one byte of a list's separator splits it.
  std::optional<double> missing_number;
  std::string unique;
  SequenceSettings sequence;
};

Preset find_preset(const DataFile& file, const DataSettings& settings);

}  // namespace clickmill
