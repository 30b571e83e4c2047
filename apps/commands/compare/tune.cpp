// A random search that drops poor runs early: every candidate trains for two epochs, and only one
// that is then among the best third so far is trained in full. That starts afresh, so that the job
// file makes the same model.

#include <fmt/format.h>

#include "apps/cli/output.h"
#include "apps/cli/results.h"
#include "apps/commands/commands.h"
#include "apps/commands/compare/search_space.h"
#include "base/error.h"
#include "base/os/find_files.h"
#include "base/os/liveness.h"
#include "base/os/piped_input.h"
#include "data/schema/inference.h"
#include "data/split/time_split.h"
#include "report/report_file.h"
#include "store/manifest.h"
#include "store/model_folder.h"

namespace clickmill {
namespace {

constexpr int kFirstEpochs = 2;

struct TuneOptions {
  explicit TuneOptions(CLI::App& command) : flags(command) {}

  SettingFlags flags;
  double minutes = 0;
  std::string out;
  bool json = false;
};

void hold_out_validation_rows(JobSettings& settings) {
  SplitSettings& split = settings.split;
  if (!settings.data.valid.empty() || !split.valid_from.empty() || split.valid > 0) return;
  if (split.names_column()) throw bad_input("tune needs validation rows; set split.valid_from");
  if (!split.is_set()) {
    const std::vector<DataFile> files = open_data_files(settings.data.train, settings.data);
    if (const auto by_time = split_by_time(files, infer_schema(files, settings.data).signature)) {
      split = *by_time;
      return fmt::print(stderr, "validating on the rows whose {} is {} or later\n",
                        printable(split.column), printable(split.valid_from));
    }
  }
  split.valid = 0.1;
  fmt::print(stderr, "holding out a tenth of the rows for validation\n");
}

double logloss_of(const Json& run) { return total_loss_in(run.at("valid")); }

// Returns the result of the run that has the lowest validation logloss, and the count of trials.
Json search(Study& study, const JobSettings& base, double minutes) {
  const auto deadline = Clock::now() + Seconds(60 * minutes);
  Json best;
  std::vector<double> early_losses;
  int trial = 0;
  for (; trial == 0 || Clock::now() < deadline; ++trial) {
    const Candidate candidate = draw_candidate(base, trial);
    fmt::print(stderr, "trial {}: {} {}\n", trial + 1, candidate.settings.model.name,
               fmt::join(candidate.assignments, " "));
    try {
      JobSettings brief = candidate.settings;
      brief.train.epochs = std::min(kFirstEpochs, brief.train.epochs.value_or(kFirstEpochs));
      Json run = study.run(brief);
      const auto better =
          std::ranges::count_if(early_losses, [&](double loss) { return loss <= logloss_of(run); });
      early_losses.push_back(logloss_of(run));
      if (trial == 0 || (3 * better < std::ssize(early_losses) && Clock::now() < deadline))
        run = study.run(candidate.settings);
      if (best.is_null() || logloss_of(run) < logloss_of(best)) best = run;
    } catch (const Error& error) {
      // A candidate that diverges or does not suit the log is a result, unless it is the first.
      if (trial == 0 || error.exit_code() > kExitBadInput) throw;
      fmt::print(stderr, "failed: {}\n", printable(error.what()));
    }
  }
  best["trials"] = trial;
  return best;
}

// The results replace those of an earlier search in the folder, and nothing else.
void claim_folder(const Path& folder) {
  const Path mark = folder / "runs" / "clickmill.tune";
  for (const char* name : {"model", "job.toml"}) {
    if (!std::filesystem::exists(mark) && std::filesystem::exists(folder / name))
      throw bad_input("{}: it exists, and is not from tune; give another --out",
                      (folder / name).string());
  }
  std::filesystem::create_directories(mark.parent_path());
  replace_file(mark, "");
}

// Copies the run's model to `folder`/model, and its settings to `folder`/job.toml.
void keep_best(const Path& run, const Path& folder) {
  pb::Manifest manifest = read_manifest(run);
  const Path files = run / manifest.checkpoint();
  const std::string job = read_settings_toml(run, manifest);
  ModelFolder model(folder / "model", Existing::kOverwrite);
  manifest.set_checkpoint(stage_checkpoint(folder / "model"));
  std::filesystem::copy(files, folder / "model" / manifest.checkpoint());
  std::filesystem::remove(folder / "model" / manifest.checkpoint() / "settings.toml");
  model.publish(manifest, job);
  replace_file(folder / "job.toml", job);
  leave_report(folder / "model", [&] { return File::open(run / kReportName).read_all(); });
}

void run_tune(World& world, TuneOptions& options) {
  if (world.under_mpi())
    throw bad_input("tune runs many jobs, and mpirun starts one; use --workers");
  JobSettings base;
  Settings all = base.all();
  options.flags.apply(all);
  base.given = all.given();
  if (!base.train.init_from.empty())
    throw bad_input("tune varies the model, so it cannot start from one");
  if (base.data.train.empty()) throw bad_input("data.train is empty; give files with --data");
  for (const auto& patterns : {base.data.train, base.data.valid, base.data.test}) {
    if (std::ranges::any_of(find_files(patterns), is_pipe))
      throw bad_input("tune reads its log many times; save the pipe to a file first");
  }
  hold_out_validation_rows(base);

  const Interrupts interrupts;
  const Path folder = options.out;
  claim_folder(folder);
  Study study(world, interrupts, folder / "runs");
  const Json best = search(study, base, options.minutes);
  keep_best(folder / "runs" / best["run"].get<std::string>(), folder);
  if (options.json) return print_json(best);
  fmt::print("the best of {} has a validation logloss of {:.4f}\nmodel: {}\njob file: {}\n",
             count_of(best["trials"].get<int>(), "trial"), logloss_of(best),
             printable((folder / "model").string()), printable((folder / "job.toml").string()));
}

}  // namespace

void add_tune_command(CLI::App& program, World& world) {
  CLI::App& command = *program.add_subcommand("tune", "Search for the best model and settings");
  command.footer("Example:\n  clickmill tune --data log.csv --minutes 10 --out search");
  const auto options = std::make_shared<TuneOptions>(command);
  add_training_flags(options->flags);
  command.add_option("--minutes", options->minutes, "No run starts after this long")
      ->type_name("N")
      ->check(CLI::Range(0.0, 1e6))
      ->required();
  options->flags.add("--seed", "train.seed", "N", "The seed of the search and of each run");
  command
      .add_option("--out", options->out, "The folder for the best model, its job file and all runs")
      ->type_name("DIR")
      ->required();
  command.add_flag("--json", options->json, "Print the best run's result as JSON");
  command.callback([options, &world] { run_tune(world, *options); });
}

}  // namespace clickmill
