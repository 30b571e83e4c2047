#pragma once

#include <cstdint>
#include <vector>

#include "base/os/file.h"

namespace clickmill {

// For each row of shop_log(), how many training steps saw it. Each row has a unique id, so this is
// the update count of that id's embedding in the saved model.
std::vector<uint32_t> steps_of_shop_rows(const Path& model, int64_t rows);

}  // namespace clickmill
