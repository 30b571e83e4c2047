// Each function adds its commands to the program. A command runs as its callback, and fails by
// throwing.
#pragma once

#include <CLI/CLI.hpp>

#include "launch/world.h"

namespace clickmill {

void add_demo_command(CLI::App& program, World& world);
void add_train_command(CLI::App& program, World& world);
void add_scoring_commands(CLI::App& program, World& world);
void add_compare_command(CLI::App& program, World& world);
void add_recommend_command(CLI::App& program);
void add_inspect_command(CLI::App& program);
void add_synth_command(CLI::App& program);
void add_settings_command(CLI::App& program);
void add_role_commands(CLI::App& program, World& world);

}  // namespace clickmill
