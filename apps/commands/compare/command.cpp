#include <fmt/format.h>

#include "apps/commands/commands.h"
#include "apps/commands/compare/summary.h"
#include "base/error.h"
#include "base/os/find_files.h"
#include "base/os/piped_input.h"
#include "base/text/text.h"
#include "report/report_file.h"

namespace clickmill {
namespace {

struct CompareOptions {
  explicit CompareOptions(CLI::App& command) : flags(command) {}

  SettingFlags flags;
  std::vector<std::string> models;
  std::vector<std::string> grid;
  int seeds = 1;
  std::string out;
  std::string format = "text";
  bool json = false;
};

// A study needs validation and test rows. Any that were not given are split off the training data.
void complete_split(JobSettings& settings) {
  SplitSettings& split = settings.split;
  const bool needs_valid =
      settings.data.valid.empty() && split.valid_from.empty() && split.valid.value_or(0) == 0;
  const bool needs_test =
      settings.data.test.empty() && split.test_from.empty() && split.test.value_or(0) == 0;
  if ((needs_valid || needs_test) && !split.column.empty()) {
    throw bad_input(
        "compare needs validation and test rows; set both split.valid_from and split.test_from");
  }
  if (needs_valid) split.valid = 0.1;
  if (needs_test) split.test = 0.1;
  if (needs_valid || needs_test) {
    fmt::print(stderr, "holding out a tenth of the rows {} for {}\n",
               split.by == SplitSettings::By::kPosition ? "from the end" : "at random",
               !needs_test   ? "validation"
               : needs_valid ? "validation, and a tenth for the test"
                             : "the test");
  }
}

void print_summary(const std::vector<Candidate>& candidates, const CompareOptions& options) {
  const Json summary = summarise(candidates);
  if (!summary["results"].empty())
    leave_report(options.out, [&] { return summary_page(summary, options.out); });
  if (const Path report = Path(options.out) / kReportName; is_report(report))
    fmt::print(stderr, "report: {}\n", printable(report.string()));
  if (options.json || options.format == "json") {
    print_json(summary);
  } else {
    fmt::print("{}", options.format == "csv" ? summary_csv(summary) : summary_text(summary));
  }
}

void run_compare(World& world, CompareOptions& options) {
  if (world.under_mpi()) {
    throw bad_input("compare runs many jobs, and mpirun starts one; use --workers");
  }
  if (options.seeds < 1) throw bad_input("--seeds is {}; it must be at least 1", options.seeds);
  JobSettings base;
  Settings all = base.all();
  options.flags.apply(all);
  base.given = all.given();
  if (options.models.empty()) options.models = {base.model.name};
  std::vector<Candidate> candidates = list_candidates(base, options.models, options.grid);
  for (const auto& patterns : {base.data.train, base.data.valid, base.data.test}) {
    if (std::ranges::any_of(find_files(patterns), is_pipe))
      throw bad_input("compare reads its log many times; save the pipe to a file first");
  }
  complete_split(base);

  const Interrupts interrupts;
  Study study(world, interrupts, options.out);
  int started = 0;
  int failed = 0;
  try {
    // Seed by seed, so that a study that is cut short has something on every candidate.
    for (int seed = 0; seed < options.seeds; ++seed) {
      for (Candidate& candidate : candidates) {
        JobSettings settings = candidate.settings;
        settings.split = base.split;
        settings.train.seed += seed;
        const std::string name =
            fmt::format("run {}/{}: {} {}{}seed {}", ++started, options.seeds * candidates.size(),
                        settings.model.name, fmt::join(candidate.assignments, " "),
                        options.grid.empty() ? "" : " ", settings.train.seed);
        fmt::print(stderr, "{}\n", printable(name));
        try {
          candidate.runs.push_back(study.run(settings));
        } catch (const Error& error) {
          // A rate that diverges is a result of a search, and no reason to end it.
          if (error.exit_code() != kExitFailure) throw;
          fmt::print(stderr, "failed: {}\n", printable(error.what()));
          ++failed;
        }
      }
    }
  } catch (const Error&) {
    if (started > 1) fmt::print(stderr, "finished runs are kept; the same command carries on\n");
    throw;
  }
  print_summary(candidates, options);
  if (failed > 0) throw failure("{} of {} runs failed, and are not in the table", failed, started);
}

}  // namespace

void add_compare_command(CLI::App& program, World& world) {
  CLI::App& command = *program.add_subcommand(
      "compare", "Train several models and settings on one split, and tabulate them");
  command.footer(
      "Example:\n  clickmill compare --data log.csv --models fide,deepfm --grid model.dim=10,20 "
      "--seeds 3 --out study");
  const auto options = std::make_shared<CompareOptions>(command);
  add_training_flags(options->flags);
  command.add_option("--models", options->models, model_names())->type_name("A,B")->delimiter(',');
  command
      .add_option("--grid", options->grid,
                  "A setting and its values; give it once for each setting")
      ->type_name("KEY=A,B");
  command.add_option("--seeds", options->seeds, "Runs of each (1)")->type_name("N");
  options->flags.add("--seed", "train.seed", "N", "The first seed");
  command.add_option("--out", options->out, "The folder that keeps each run's model and result")
      ->type_name("DIR")
      ->required();
  command.add_option("--format", options->format, "Of the table")
      ->check(CLI::IsMember({"text", "csv", "json"}));
  command.add_flag("--json", options->json, "The same as --format json");
  command.callback([options, &world] { run_compare(world, *options); });
}

}  // namespace clickmill
