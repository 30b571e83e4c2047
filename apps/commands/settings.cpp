#include <fmt/format.h>

#include "apps/commands/commands.h"
#include "launch/job_settings.h"

namespace clickmill {

// Its output is docs/settings.md.
void add_settings_command(CLI::App& program) {
  CLI::App& command = *program.add_subcommand("settings", "List every setting, with its default");
  command.footer("Example:\n  clickmill settings | grep table.memory");
  command.callback([] {
    fmt::print(
        "# Settings\n\n"
        "Give them in a TOML file with `--config`, or one at a time with `--set KEY=VALUE`. A flag "
        "such\n"
        "as `--batch` beats `--set`, which beats the file. With `--set`, write a list as `a,b,c` "
        "and an\n"
        "entry of a table as `data.lists.tags=;`. `clickmill settings` prints this page.\n{}",
        JobSettings().all().to_markdown());
  });
}

}  // namespace clickmill
