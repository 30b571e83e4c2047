#pragma once

#include "data/dataset/data_file.h"

namespace clickmill {

// Gives a headerless file the column names of the signature's training data; the label and the
// weight may be absent. Throws unless the training data was headerless too, or a setting says that
// this file is. A file whose lines name their cells gets the columns that its first lines lack.
DataFile with_names(DataFile file, const pb::ModelSignature& signature, bool with_label);

}  // namespace clickmill
