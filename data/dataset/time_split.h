#pragma once

#include <optional>
#include <vector>

#include "data/dataset/data_file.h"

namespace clickmill {

// A split that validates on the latest tenth of the rows, by the signature's first column of times.
// Nothing if it has no such column, or if that has a missing cell or cannot be cut near there.
std::optional<SplitSettings> split_by_time(const std::vector<DataFile>& files,
                                           const pb::ModelSignature& signature);

}  // namespace clickmill
