#pragma once

#include <string>
#include <vector>

#include "data/schema/presets.h"

namespace clickmill {

struct LeftOut {
  std::string name;
  std::string why;
};

// What the settings, and after them a preset, say about a dataset's columns before any row is read.
struct Columns {
  pb::ModelSignature signature;  // A time column has only the first of its two features so far.
  std::vector<bool> undecided;   // For each feature, whether its kind is still to be inferred.
  std::vector<LeftOut> left_out;
};

// Throws unless all the files have the first one's columns. With `label_optional`, the signature's
// label is empty if no column is known to be one.
Columns declare_columns(const std::vector<DataFile>& files, const DataSettings& settings,
                        const Preset& preset, bool label_optional);

// Takes the features from another model's signature, so that the model's keys keep their meaning.
Columns inherit_columns(const DataFile& given, const pb::ModelSignature& source,
                        const DataSettings& settings);

}  // namespace clickmill
