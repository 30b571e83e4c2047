#include <cstdio>

#include <fcntl.h>

#include "apps/commands/commands.h"
#include "base/error.h"
#include "base/os/liveness.h"
#include "base/text/text.h"
#include "launch/child.h"
#include "launch/supervisor.h"

namespace clickmill {
namespace {

void refuse_unknown_command(const CLI::App& program, std::string_view word) {
  std::vector<std::string> names;
  for (const CLI::App* command : program.get_subcommands(nullptr)) {
    names.push_back(command->get_name());
  }
  if (word.starts_with('-') || std::ranges::count(names, word) > 0) return;
  throw bad_input("unknown command {}{}", quoted_text(word), suggestion(word, names));
}

int run(World& world, int argc, char** argv) {
  CLI::App program("Trains click and conversion models on a parameter-server cluster.",
                   "clickmill");
  program.set_version_flag("--version", "clickmill " CLICKMILL_VERSION);
  program.require_subcommand(1);
  // Each command has a footer of its own, in place of this.
  program.footer(
      "Example:\n  clickmill train --data log.csv --label clicked --out model\n\n"
      "`clickmill COMMAND --help` has the command's flags, and an example.");
  add_demo_command(program, world);
  add_inspect_command(program);
  add_train_command(program, world);
  add_scoring_commands(program, world);
  add_compare_command(program, world);
  add_tune_command(program, world);
  add_recommend_command(program);
  add_explain_command(program, world);
  add_report_command(program, world);
  add_rollback_command(program);
  add_serve_command(program);
  add_embeddings_command(program);
  add_export_command(program);
  add_synth_command(program);
  add_settings_command(program);
  add_role_commands(program, world);
  if (argc < 2) {
    fmt::print(stderr, "{}", program.help());
    return kExitBadInput;
  }
  refuse_unknown_command(program, argv[1]);
  try {
    program.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return program.exit(request);
  } catch (const CLI::ParseError& error) {
    throw bad_input("{}; see --help", error.what());
  }
  if (std::fflush(stdout) != 0) throw failure("standard output: {}", errno_text());
  return 0;
}

// The Python package names its process, so that a notebook that is killed leaves no job running.
void end_with_caller() {
  constexpr const char* kVariable = "CLICKMILL_PARENT";
  if (const char* parent = std::getenv(kVariable)) die_with_parent(std::atoi(parent));
  ::unsetenv(kVariable);
}

int report(const std::exception& error) {
  if (*error.what() != '\0') {
    std::fprintf(stderr, "clickmill: %s\n", printable(error.what()).c_str());
  }
  return exit_code_of(error);
}

}  // namespace
}  // namespace clickmill

// Under MPI only rank 0 reads the command line, so a mistake in it is reported once.
int main(int argc, char** argv) {
  try {
    // Otherwise the first socket would take the place of a closed standard error.
    while (::fcntl(STDERR_FILENO, F_GETFD) < 0 && ::open("/dev/null", O_RDWR) >= 0) {
    }
    std::signal(clickmill::kSaveSignal, SIG_IGN);  // It may come before there is a job to save.
    std::signal(SIGXFSZ, SIG_IGN);  // A write past a file-size limit then fails, as on a full disk.
    clickmill::end_with_caller();
    const std::string_view command = argc > 1 ? argv[1] : "";
    clickmill::World world(command != "scheduler" && command != "server" && command != "worker");
    if (world.rank() == 0) return clickmill::run(world, argc, argv);
    clickmill::follow_job(world);
    return 0;
  } catch (const std::exception& error) {
    return clickmill::report(error);
  }
}
