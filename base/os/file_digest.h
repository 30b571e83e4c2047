// Two ways to tell whether a file is still the same.
#pragma once

#include "base/os/file.h"

namespace clickmill {

// Changes when the file is written to, replaced or removed. It reads none of the file.
uint64_t stamp_of(const Path& path);

// A hash of the file's bytes, which a copy shares. Of a file of over `most_bytes`, it reads that
// much in pieces from all over it.
uint64_t digest_of(const Path& path, uint64_t most_bytes);

}  // namespace clickmill
