#pragma once

#include <optional>
#include <vector>

#include "data/dataset/data_file.h"

namespace clickmill {

// A split that validates on the latest tenth of the rows. Of several columns of times it takes the
// one whose times are latest, since an event follows a sign-up or an upload. Nothing if no column
// will do.
std::optional<SplitSettings> split_by_time(const std::vector<DataFile>& files,
                                           const pb::ModelSignature& signature);

}  // namespace clickmill
