// A tower gives a logit [B, 1] for each row. Parameter names become keys in checkpoints.
#pragma once

#include "models/blocks.h"

namespace clickmill {

using TowerFunction = Var(const Scope& net, const Features& x, const ModelSettings& settings);

TowerFunction lr, fm, deepfm, fide;

}  // namespace clickmill
