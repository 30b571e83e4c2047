#include "apps/commands/commands.h"
#include "base/error.h"
#include "base/text/text.h"
#include "report/report_file.h"
#include "store/manifest.h"
#include "store/model_folder.h"

namespace clickmill {

void add_rollback_command(CLI::App& program) {
  CLI::App& command =
      *program.add_subcommand("rollback", "Go back to the model that the last training replaced");
  command.footer("Example:\n  clickmill rollback model");
  const auto folder = std::make_shared<std::string>();
  add_model_argument(command, *folder);
  command.callback([folder] {
    if (!std::filesystem::is_directory(*folder)) throw bad_input("{}: no such folder", *folder);
    ModelFolder locked(*folder, Existing::kOverwrite);
    const pb::Manifest model = locked.roll_back();
    const std::string name = name_of_model(*folder, model);
    leave_report(*folder, [&] { return report_page({reported(name, model)}); });
    fmt::print("{} is {} again; another rollback undoes this\n", printable(name),
               model.checkpoint());
  });
}

}  // namespace clickmill
