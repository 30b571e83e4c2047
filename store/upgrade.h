#pragma once

#include "proto/model.pb.h"

namespace clickmill {

// Rewrites a manifest of format 1 or 2 as today's. Those had one table and one task, and hashed
// each feature's values with its position. The checkpoint's files need no change.
void upgrade_from_format2(pb::Manifest& manifest);

}  // namespace clickmill
