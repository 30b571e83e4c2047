#pragma once

#include <string>
#include <vector>

#include "base/os/file.h"

namespace clickmill {

// Expands wildcards and folders, in name order; "-" is kStandardInput. In a folder, names that
// start with a dot or an underscore are a tool's own, and are passed over. A pattern that gives no
// file is an error.
std::vector<Path> find_files(const std::vector<std::string>& patterns);

}  // namespace clickmill
