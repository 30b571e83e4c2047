#include "apps/commands/train.h"

#include <fmt/format.h>

#include "apps/cli/results.h"
#include "apps/cli/setting_flags.h"
#include "apps/commands/commands.h"
#include "base/error.h"
#include "base/text/text.h"
#include "models/catalog.h"
#include "report/report_file.h"
#include "store/model_folder.h"

namespace clickmill {
namespace {

void print_training(const pb::Outcome& outcome, const std::string& out) {
  const pb::TrainerState& trainer_state = outcome.model().trainer_state();
  fmt::print("trained on {} in {} ({} rows/s); saved {} in {}\n",
             count_of(trainer_state.rows(), "row"), duration_text(outcome.seconds()),
             with_commas(std::llround(rows_per_second(outcome))), count_of(outcome.keys(), "key"),
             printable(out));
  if (outcome.restarts() > 0 || trainer_state.rows_again() > 0) {
    fmt::print("recovered from {}; at most {} trained twice\n",
               count_of(outcome.restarts(), "lost role"),
               count_of(trainer_state.rows_again(), "row"));
  }
  if (trainer_state.evicted() > 0)
    fmt::print("evicted {} to stay within table.memory\n",
               count_of(trainer_state.evicted(), "key"));
  if (!trainer_state.times().empty()) fmt::print("{}\n", times_text(outcome));
  if (trainer_state.has_valid()) fmt::print("validation: {}\n", scores_text(trainer_state.valid()));
  if (outcome.has_test()) fmt::print("test: {}\n", scores_text(outcome.test()));
  if (const Path report = Path(out) / kReportName; is_report(report))
    fmt::print("report: {}\n", printable(report.string()));
}

}  // namespace

std::string model_names() {
  std::vector<std::string_view> names;
  for (const Model& model : all_models()) names.push_back(model.name);
  return fmt::to_string(fmt::join(names, ", "));
}

void add_training_flags(SettingFlags& flags) {
  flags.add_files(
      "--data", "data.train",
      "Files or folders to train on: text, gzip, zstd or Parquet; - for standard input");
  flags.add_files("--valid", "data.valid", "Files to stop early on; the best epoch is kept");
  flags.add_files("--test", "data.test", "Files that the kept model is scored on");
  flags.add("--label", "data.label", "A,B", "The column to predict, or several");
  flags.add("--group", "data.group", "COLUMN", "A column, such as a user, for per-group AUC");
  flags.add("--epochs", "train.epochs", "N",
            "Passes over the data: chosen on validation rows, or else 1");
  flags.add("--batch", "train.batch", "N", "Rows in a step");
  flags.add("--init-from", "train.init_from", "DIR", "A model to start from");
  flags.add_config();
}

std::function<void()> add_train_options(CLI::App& command, World& world, bool by_hand) {
  struct Options {
    SettingFlags flags;
    std::string out;
    bool overwrite = false;
    bool resume = false;
    bool json = false;
  };
  const std::shared_ptr<Options> options(new Options{SettingFlags(command)});
  SettingFlags& flags = options->flags;
  add_training_flags(flags);
  flags.add("--model", "model.name", "NAME", model_names() + "; without it, the recommended one");
  command.add_option("--out", options->out, "The folder for the model")->type_name("DIR");
  CLI::Option* overwrite =
      command.add_flag("--overwrite", options->overwrite, "Replace the model that is there");
  command
      .add_flag("--resume", options->resume,
                "Carry on from the last checkpoint there, if there is one")
      ->excludes(overwrite);
  flags.add("--seed", "train.seed", "N", "The seed of all randomness");
  command.add_flag("--json", options->json, "Print the result as JSON");

  return [options, &world, by_hand] {
    if (options->out.empty()) throw bad_input("--out is required; see --help");
    JobSettings settings;
    Settings all = settings.all();
    options->flags.apply(all);
    settings.given = all.given();
    settings.cluster.by_hand = by_hand;
    const Existing existing = options->resume      ? Existing::kResume
                              : options->overwrite ? Existing::kOverwrite
                                                   : Existing::kRefuse;
    pb::Outcome outcome;
    try {
      outcome = train_model(world, Interrupts(), settings, options->out, existing);
    } catch (const Error& error) {
      if (!std::string_view(error.what()).starts_with(kInterruptedAt)) throw;
      throw Error(error.exit_code(),
                  fmt::format("{}, which is saved; --resume carries on", error.what()));
    }
    if (options->json) return print_json(training_json(outcome));
    print_training(outcome, options->out);
  };
}

void add_train_command(CLI::App& program, World& world) {
  CLI::App& command = *program.add_subcommand("train", "Train a model on a click log");
  command.footer("Example:\n  clickmill train --data 'logs/*.gz' --valid today.gz --out model");
  command.callback(add_train_options(command, world, /*by_hand=*/false));
}

}  // namespace clickmill
