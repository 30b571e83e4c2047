#pragma once

#include "models/features.h"

namespace clickmill {

// Gives `x` one more field for each cross. Its embedding and its linear weight are learned
// functions of `rows` and `clicks` [B, crosses, 1], which say how often earlier rows had the
// cross's value, and how many of those were clicks.
void add_click_counts(const Scope& net, const Var& rows, const Var& clicks, Features& x);

}  // namespace clickmill
