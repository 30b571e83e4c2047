#pragma once

#include "launch/job_settings.h"
#include "launch/supervisor.h"
#include "store/model_folder.h"

namespace clickmill {

// Trains a model and publishes it in `out`. A run `in_study` does not describe its dataset, and is
// published however poor it is.
pb::Outcome train_model(World& world, const Interrupts& interrupts, JobSettings settings,
                        const Path& out, Existing existing, bool in_study = false);

}  // namespace clickmill
