#pragma once

#include "apps/cli/setting_flags.h"
#include "launch/train_model.h"

namespace clickmill {

std::string model_names();

// The flags that `train` and `compare` share.
void add_training_flags(SettingFlags& flags);

// Adds all of `train`'s flags, and returns the function that runs it. With `by_hand`, the user
// starts the servers and workers.
std::function<void()> add_train_options(CLI::App& command, World& world, bool by_hand);

}  // namespace clickmill
