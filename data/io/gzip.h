#pragma once

#include <string>
#include <string_view>

namespace clickmill {

// `text` as one gzip member. Members may be joined into a file.
std::string gzip(std::string_view text);

}  // namespace clickmill
