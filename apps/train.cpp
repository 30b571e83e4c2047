#include "apps/train.h"

#include <chrono>

#include <fmt/format.h>
#include <unistd.h>

#include "apps/commands.h"
#include "apps/results.h"
#include "apps/setting_flags.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/metrics/run_log.h"
#include "core/store/model_folder.h"
#include "models/catalog.h"
#include "proto/setting_values.h"

namespace clickmill {
namespace {

double rows_per_second(const pb::Outcome& outcome) {
  return static_cast<double>(outcome.rows()) / outcome.training_seconds();
}

Json training_json(const pb::Outcome& outcome) {
  Json json = {{"rows", outcome.rows()},
               {"seconds", outcome.seconds()},
               {"rows_per_second", rows_per_second(outcome)},
               {"epochs", outcome.epochs()},
               {"best_epoch", outcome.model().epochs()},
               {"keys", outcome.keys()},
               {"workers", outcome.workers()},
               {"servers", outcome.servers()},
               {"restarts", 0}};  // A role that dies ends the job, so one that finished had none.
  if (outcome.has_valid()) json["valid"] = scores_json(outcome.valid());
  if (outcome.has_test()) json["test"] = scores_json(outcome.test());
  return json;
}

void print_training(const pb::Outcome& outcome, const std::string& out) {
  fmt::print("trained on {} in {} ({} rows/s); saved {} in {}\n", count_of(outcome.rows(), "row"),
             duration_text(outcome.seconds()), with_commas(std::llround(rows_per_second(outcome))),
             count_of(outcome.keys(), "key"), printable(out));
  if (outcome.has_valid()) fmt::print("validation: {}\n", scores_text(outcome.valid()));
  if (outcome.has_test()) fmt::print("test: {}\n", scores_text(outcome.test()));
}

}  // namespace

bool progress_on_terminal(const World& world) {
  return !world.under_mpi() && ::isatty(STDERR_FILENO) == 1;
}

pb::Outcome train_model(World& world, const Interrupts& interrupts, JobSettings settings,
                        const Path& out, bool overwrite) {
  const auto start = std::chrono::steady_clock::now();
  complete_settings(settings.model);
  if (settings.data.train.empty()) throw bad_input("data.train is empty; give files with --data");
  ModelFolder folder(out, overwrite);

  pb::Job job;
  job.set_task(pb::Job::TRAIN);
  *job.mutable_settings() = to_messages(settings.all().values());
  job.set_model_folder(out);
  job.set_dim(settings.model.dim.value_or(0));
  job.set_terminal(progress_on_terminal(world));
  pb::Outcome outcome = run_job(world, interrupts, job, settings.cluster);

  pb::Manifest manifest = outcome.model();
  Settings saved = settings.of_model();
  saved.load(to_values(manifest.settings()));  // With what the scheduler chose.
  *manifest.mutable_settings() = to_messages(saved.values());
  interrupts.check();
  folder.publish(std::move(manifest), saved.to_toml());
  outcome.set_seconds(
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  return outcome;
}

void add_train_command(CLI::App& program, World& world) {
  CLI::App& command = *program.add_subcommand("train", "Train a model on a click log");
  command.footer(
      "Example:\n  clickmill train --model fide --data 'logs/day_*.gz' --valid last_day.gz --out "
      "model");
  struct Options {
    SettingFlags flags;
    std::string out;
    bool overwrite = false;
    bool json = false;
  };
  const std::shared_ptr<Options> options(new Options{SettingFlags(command)});
  SettingFlags& flags = options->flags;
  std::vector<std::string_view> models;
  for (const Model& model : all_models()) models.push_back(model.name);
  flags.add_files("--data", "data.train",
                  "Files to train on: CSV, TSV or Criteo's layout, plain or gzip");
  flags.add_files("--valid", "data.valid", "Files to stop early on; the best epoch is kept");
  flags.add_files("--test", "data.test", "Files that the kept model is scored on");
  flags.add("--label", "data.label", "COLUMN", "The column to predict");
  flags.add("--model", "model.name", "NAME", fmt::to_string(fmt::join(models, ", ")));
  command.add_option("--out", options->out, "The folder for the model")
      ->type_name("DIR")
      ->required();
  command.add_flag("--overwrite", options->overwrite, "Replace the model that is there");
  flags.add("--epochs", "train.epochs", "N", "Passes over the data: 1, or up to 5 with --valid");
  flags.add("--batch", "train.batch", "N", "Rows in a step");
  flags.add("--seed", "train.seed", "N", "The seed of all randomness");
  command.add_flag("--json", options->json, "Print the result as JSON");
  flags.add_config();

  command.callback([options, &world] {
    JobSettings settings;
    Settings all = settings.all();
    options->flags.apply(all);
    const pb::Outcome outcome =
        train_model(world, Interrupts(), settings, options->out, options->overwrite);
    if (options->json) return fmt::print("{}\n", training_json(outcome).dump());
    print_training(outcome, options->out);
  });
}

}  // namespace clickmill
