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
void add_tune_command(CLI::App& program, World& world);
void add_recommend_command(CLI::App& program);
void add_inspect_command(CLI::App& program);
void add_report_command(CLI::App& program, World& world);
void add_explain_command(CLI::App& program, World& world);
void add_rollback_command(CLI::App& program);
void add_serve_command(CLI::App& program);
void add_embeddings_command(CLI::App& program);
void add_export_command(CLI::App& program);
void add_synth_command(CLI::App& program);
void add_settings_command(CLI::App& program);
void add_role_commands(CLI::App& program, World& world);

inline void add_model_argument(CLI::App& command, std::string& folder) {
  command.add_option("model", folder, "The folder of a trained model")
      ->type_name("DIR")
      ->required();
}

}  // namespace clickmill
