#pragma once

#include "models/features.h"
#include "models/model_settings.h"

namespace clickmill {

// DIN's local activation (Zhou et al. 2018). Each history's field becomes a mean of its items that
// is weighted by how each relates to the candidate, in place of the plain mean.
void attend_to_histories(const Scope& net, Features& x, const ModelSettings& settings);

}  // namespace clickmill
