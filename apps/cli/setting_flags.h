#pragma once

#include <string>

#include <CLI/CLI.hpp>

#include "base/settings/settings.h"

namespace clickmill {

// A command's flags that stand for settings. They override --set, which overrides --config.
class SettingFlags {
 public:
  // Adds --set and, for a command that runs a job, the flags that say where it runs.
  explicit SettingFlags(CLI::App& command, bool runs_job = true);

  void add_config();
  CLI::Option* add(const std::string& flag, const std::string& key, const std::string& type,
                   const std::string& help);
  CLI::Option* add_files(const std::string& flag, const std::string& key, const std::string& help);

  // Call it once the command line is parsed.
  void apply(Settings& settings) const;

 private:
  CLI::App& command_;
  std::string config_;
  std::vector<std::string> assignments_;
  SettingValues given_;
};

}  // namespace clickmill
