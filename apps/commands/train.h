#pragma once

#include "apps/cli/job_settings.h"
#include "apps/cli/setting_flags.h"
#include "launch/supervisor.h"
#include "store/model_folder.h"

namespace clickmill {

std::string model_names();

// The flags that `train` and `compare` share.
void add_training_flags(SettingFlags& flags);

// Trains a model and publishes it in `out`. A `quiet` job does not describe its dataset.
pb::Outcome train_model(World& world, const Interrupts& interrupts, JobSettings settings,
                        const Path& out, Existing existing, bool quiet = false);

// Adds all of `train`'s flags, and returns the function that runs it. With `by_hand`, the user
// starts the servers and workers.
std::function<void()> add_train_options(CLI::App& command, World& world, bool by_hand);

}  // namespace clickmill
