#pragma once

#include <cstdint>
#include <vector>

#include "base/os/file.h"

namespace clickmill {

// Every row of a shop log has an id of its own, whose table row counts the steps that saw it.
std::vector<uint32_t> steps_of_shop_rows(const Path& model, int64_t rows);

}  // namespace clickmill
