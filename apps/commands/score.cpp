// The eval and predict commands.

#include "apps/commands/score.h"

#include <unistd.h>

#include "apps/cli/output.h"
#include "apps/cli/results.h"
#include "apps/cli/setting_flags.h"
#include "apps/cli/table_text.h"
#include "apps/commands/commands.h"
#include "base/error.h"
#include "data/cells/parsing.h"
#include "data/text/records.h"
#include "launch/supervisor.h"
#include "proto/setting_values.h"
#include "proto/signature_facts.h"
#include "store/manifest.h"

namespace clickmill {
namespace {

struct ScoringOptions {
  explicit ScoringOptions(CLI::App& command) : flags(command) {
    add_model_argument(command, model);
    flags.add_files("--data", "data.test", "Files or folders to score; - for standard input")
        ->required();
  }

  SettingFlags flags;
  std::string model;
  std::string out;
  std::vector<std::string> keep;
  std::string name;
  bool verbatim = false;
  bool json = false;
};

void run_eval(World& world, const ScoringOptions& options) {
  JobSettings settings;
  const pb::Job job = scoring_job(pb::Job::EVAL, options.model, options.flags, settings);
  const pb::Outcome outcome = run_evaluation(world, job, settings);
  if (options.json) return print_json(scores_json(outcome.test(), outcome.training_columns()));
  tell_user(table_text(
      shares_table(column_shares(outcome.test().columns(), outcome.training_columns())), "lrrrr"));
  fmt::print("{}\n", scores_text(outcome.test()));
}

void run_predict(World& world, const ScoringOptions& options) {
  JobSettings settings;
  pb::Job job = scoring_job(pb::Job::PREDICT, options.model, options.flags, settings);
  const std::vector<std::string> labels = label_names(read_manifest(options.model).signature());
  for (const std::string& label : labels) {
    if (labels.size() > 1) {
      job.add_prediction_names(options.name.empty() ? label : options.name + "_" + label);
    } else if (!options.keep.empty()) {
      job.add_prediction_names(options.name.empty() ? "prediction" : options.name);
    }
  }
  for (const std::string& column : options.keep) {
    for (const std::string& name : job.prediction_names()) {
      if (same_name(trimmed(column), name))
        throw bad_input("--keep has {} too; give the predictions another --name",
                        quoted_text(column));
    }
    job.add_keep(std::string(trimmed(column)));
  }
  job.set_verbatim(options.verbatim);
  const Interrupts interrupts;
  Output out(options.out, options.model, settings.data.test);
  // A bar would be drawn over predictions on the same screen.
  job.set_terminal(progress_on_terminal(world) && ::isatty(out.file().descriptor()) == 0);
  run_job(world, interrupts, job, settings.cluster, out.file().descriptor());
  out.commit();
}

}  // namespace

pb::Job scoring_job(pb::Job::Task task, const Path& model, const SettingFlags& flags,
                    JobSettings& settings) {
  Settings all = settings.all();
  const SettingValues defaults = all.values();
  flags.apply(all);
  const std::set<std::string>& given = all.given();
  SettingValues values = all.values();
  std::erase_if(values, [&](const auto& setting) {
    const auto& [key, items] = setting;
    if (!given.contains(key)) return true;
    if (all.has(key, kMaySetForScoring)) return false;
    if (defaults.contains(key) && defaults.at(key) == items) return true;
    throw bad_input("{} was settled when the model was trained, and cannot be set now", key);
  });
  pb::Job job;
  job.set_task(task);
  job.set_model_folder(model);
  *job.mutable_settings() = to_messages(values);
  return job;
}

pb::Outcome run_evaluation(World& world, pb::Job job, const JobSettings& settings) {
  job.set_terminal(progress_on_terminal(world));
  return run_job(world, Interrupts(), job, settings.cluster);
}

void add_scoring_commands(CLI::App& program, World& world) {
  CLI::App& eval = *program.add_subcommand("eval", "Score a model on rows with labels");
  eval.footer("Example:\n  clickmill eval model --data last_day.gz");
  const auto evaluating = std::make_shared<ScoringOptions>(eval);
  evaluating->flags.add("--group", "data.group", "COLUMN",
                        "A column, such as a user, for per-group AUC");
  eval.add_flag("--json", evaluating->json, "Print the result as JSON");
  eval.callback([evaluating, &world] { run_eval(world, *evaluating); });

  CLI::App& predict = *program.add_subcommand("predict", "Print each row's prediction, in order");
  predict.footer(
      "Example:\n  clickmill predict model --data new_rows.csv --out predictions.txt\n"
      "  clickmill predict model --data test.csv --keep id --name click --out submission.csv");
  const auto predicting = std::make_shared<ScoringOptions>(predict);
  predict.add_option("--out", predicting->out, "A file to write, in place of standard output")
      ->type_name("FILE");
  CLI::Option* keep =
      predict.add_option("--keep", predicting->keep, "Write CSV, with these columns in front")
          ->type_name("A,B")
          ->delimiter(',')
          ->allow_extra_args(false);
  predict
      .add_option("--name", predicting->name,
                  "Of the column of predictions (prediction); with several labels, a prefix")
      ->type_name("NAME")
      ->needs(keep);
  predict
      .add_flag("--verbatim", predicting->verbatim,
                "Leave cells that look like formulas as they are")
      ->needs(keep);
  predict.callback([predicting, &world] { run_predict(world, *predicting); });
}

}  // namespace clickmill
