// Inputs that are numbers already. Each is learned into the field of its column, so that any tower
// can take it.
#pragma once

#include "models/features.h"

namespace clickmill {

// Gives each vector's field a projection of its numbers, and leaves only the plain ones in
// `x.numbers`.
void add_vectors(const Scope& net, Features& x);

// Gives each history's field a projection of `matches` [B, histories * kMatchNumbers], which say
// whether the candidate is among its items.
void add_matches(const Scope& net, const Var& matches, Features& x);

}  // namespace clickmill
