#pragma once

#include <string_view>

namespace clickmill {

// Throws a CellError that names the format, if a file's first bytes are of one that is not read.
void refuse_other_formats(std::string_view head);

}  // namespace clickmill
