#pragma once

#include "apps/job_settings.h"
#include "launch/supervisor.h"

namespace clickmill {

// Whether progress may redraw its line. A rank's streams look like a terminal even when they are
// not.
bool progress_on_terminal(const World& world);

// Trains a model and publishes it in `out`.
pb::Outcome train_model(World& world, const Interrupts& interrupts, JobSettings settings,
                        const Path& out, bool overwrite);

}  // namespace clickmill
