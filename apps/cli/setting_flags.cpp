#include "apps/cli/setting_flags.h"

namespace clickmill {

SettingFlags::SettingFlags(CLI::App& command, bool runs_job) : command_(command) {
  if (runs_job) {
    const std::string where = "Where it runs";
    add("--workers", "cluster.workers", "N", "Worker processes")->group(where);
    add("--servers", "cluster.servers", "N", "Server processes")->group(where);
    add("--threads", "cluster.threads", "N", "Compute threads of each worker")->group(where);
    add("--device", "compute.device", "cpu|cuda", "Where the towers run")->group(where);
  }
  command.add_option("--set", assignments_, "A setting; `clickmill settings` lists them")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false)
      ->group("Settings");
}

void SettingFlags::add_config() {
  command_.add_option("--config", config_, "Settings from a file")
      ->type_name("JOB.toml")
      ->group("Settings");
}

CLI::Option* SettingFlags::add(const std::string& flag, const std::string& key,
                               const std::string& type, const std::string& help) {
  const auto store = [this, key](const std::string& value) { given_[key] = {value}; };
  return command_.add_option_function<std::string>(flag, store, help)
      ->type_name(type)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

CLI::Option* SettingFlags::add_files(const std::string& flag, const std::string& key,
                                     const std::string& help) {
  const auto store = [this, key](const std::vector<std::string>& files) { given_[key] = files; };
  return command_.add_option_function<std::vector<std::string>>(flag, store, help)
      ->type_name("FILE");
}

void SettingFlags::apply(Settings& settings) const {
  if (!config_.empty()) settings.load_toml(config_);
  for (const std::string& assignment : assignments_) settings.set_from_argument(assignment);
  for (const auto& [key, items] : given_) settings.set(key, items);
}

}  // namespace clickmill
