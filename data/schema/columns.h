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
  enum class Origin {
    kUndecided,  // Its kind is still to be inferred.
    kDeclared,
    kInherited,  // It is complete, as another model has it.
  };

  pb::ModelSignature signature;  // A new column has only the first of its features so far.
  std::vector<Origin> origins;   // Of each feature.
  std::vector<LeftOut> left_out;
};

// Throws unless all the files have the first one's columns. With `label_optional`, the signature's
// label is empty if no column is known to be one.
Columns declare_columns(const std::vector<DataFile>& files, const DataSettings& settings,
                        const Preset& preset, bool label_optional);

// Takes the features from another model's signature, so that the model's keys keep their meaning.
// Those of a column that is gone, or that the settings now read in another way, are dropped. A
// column that its files lacked, or that a setting now names, is declared as for a new model.
Columns inherit_columns(std::vector<DataFile> files, const pb::ModelSignature& source,
                        const DataSettings& settings, const Preset& preset);

Columns resumed_columns(const pb::ModelSignature& signature);

}  // namespace clickmill
