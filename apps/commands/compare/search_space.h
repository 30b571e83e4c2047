#pragma once

#include "apps/commands/compare/study.h"

namespace clickmill {

// Candidate number `trial` of a search. The first is the recommended model, and the others are
// drawn from the job's seed. What the user has set in `base` is the same in all.
Candidate draw_candidate(const JobSettings& base, int trial);

}  // namespace clickmill
