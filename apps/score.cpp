// The eval and predict commands.

#include <unistd.h>

#include "apps/commands.h"
#include "apps/output.h"
#include "apps/results.h"
#include "apps/setting_flags.h"
#include "apps/train.h"
#include "core/base/error.h"
#include "proto/setting_values.h"

namespace clickmill {
namespace {

struct ScoringOptions {
  explicit ScoringOptions(CLI::App& command) : flags(command) {
    command.add_option("model", model, "The folder of a trained model")
        ->type_name("DIR")
        ->required();
    flags.add_files("--data", "data.test", "Files or folders to score; - for standard input")
        ->required();
  }

  SettingFlags flags;
  std::string model;
  std::string out;
  bool json = false;
};

// The model's own settings stay as they were saved; a job may say only how to read and where to
// run.
pb::Job scoring_job(pb::Job::Task task, const ScoringOptions& options, JobSettings& settings) {
  Settings all = settings.all();
  const SettingValues defaults = all.values();
  options.flags.apply(all);
  const std::set<std::string>& given = all.given();
  SettingValues values = all.values();
  std::erase_if(values, [&](const auto& setting) {
    const auto& [key, items] = setting;
    if (key.starts_with("compute.") || key.starts_with("cluster.")) return false;
    if (!given.contains(key)) return true;
    if (std::ranges::count(kKeysOfOneLog, key) + std::ranges::count(kKeysOfLikeLogs, key) > 0)
      return false;
    if (defaults.contains(key) && defaults.at(key) == items) return true;
    throw bad_input("{} was settled when the model was trained, and cannot be set now", key);
  });
  pb::Job job;
  job.set_task(task);
  job.set_model_folder(options.model);
  *job.mutable_settings() = to_messages(values);
  return job;
}

void run_eval(World& world, const ScoringOptions& options) {
  JobSettings settings;
  pb::Job job = scoring_job(pb::Job::EVAL, options, settings);
  job.set_terminal(progress_on_terminal(world));
  const pb::Scores scores = run_job(world, Interrupts(), job, settings.cluster).test();
  fmt::print("{}\n", options.json ? scores_json(scores).dump() : scores_text(scores));
}

void run_predict(World& world, const ScoringOptions& options) {
  JobSettings settings;
  pb::Job job = scoring_job(pb::Job::PREDICT, options, settings);
  const Interrupts interrupts;
  Output out(options.out, options.model, settings.data.test);
  // A bar would be drawn over predictions on the same screen.
  job.set_terminal(progress_on_terminal(world) && ::isatty(out.file().descriptor()) == 0);
  run_job(world, interrupts, job, settings.cluster, out.file().descriptor());
  out.commit();
}

}  // namespace

void add_scoring_commands(CLI::App& program, World& world) {
  CLI::App& eval = *program.add_subcommand("eval", "Score a model on rows with labels");
  eval.footer("Example:\n  clickmill eval model --data last_day.gz");
  const auto evaluating = std::make_shared<ScoringOptions>(eval);
  evaluating->flags.add("--group", "data.group", "COLUMN",
                        "A column, such as a user, for per-group AUC");
  eval.add_flag("--json", evaluating->json, "Print the result as JSON");
  eval.callback([evaluating, &world] { run_eval(world, *evaluating); });

  CLI::App& predict =
      *program.add_subcommand("predict", "Print one probability for each row, in order");
  predict.footer("Example:\n  clickmill predict model --data new_rows.csv --out predictions.txt");
  const auto predicting = std::make_shared<ScoringOptions>(predict);
  predict.add_option("--out", predicting->out, "A file to write, in place of standard output")
      ->type_name("FILE");
  predict.callback([predicting, &world] { run_predict(world, *predicting); });
}

}  // namespace clickmill
