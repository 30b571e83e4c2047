#pragma once

#include <string>
#include <vector>

#include "base/os/file.h"

namespace clickmill {

// Expands wildcards and folders, in name order; "-" is kStandardInput. Inside a folder, names that
// start with a dot or an underscore, such as _SUCCESS, are metadata and are skipped. A pattern that
// matches no file is an error.
std::vector<Path> find_files(const std::vector<std::string>& patterns);

}  // namespace clickmill
