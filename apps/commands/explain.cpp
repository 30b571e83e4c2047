#include "apps/cli/results.h"
#include "apps/cli/table_text.h"
#include "apps/commands/commands.h"
#include "apps/commands/score.h"
#include "base/error.h"
#include "metrics/metrics.h"
#include "report/page.h"
#include "store/manifest.h"

namespace clickmill {
namespace {

struct ExplainOptions {
  explicit ExplainOptions(CLI::App& command) : flags(command) {}

  SettingFlags flags;
  std::string model;
  int64_t rows = kRowsToShuffle;
  bool json = false;
};

pb::Scores scores_to_explain(World& world, const ExplainOptions& options) {
  JobSettings settings;
  pb::Job job = scoring_job(pb::Job::EVAL, options.model, options.flags, settings);
  job.set_importance_rows(options.rows);
  if (!settings.data.test.empty()) return run_evaluation(world, job, settings).test();
  pb::Scores stored = reported("", read_manifest(options.model)).scores;
  if (stored.importance().empty())
    throw bad_input("{}: had no validation or test rows to explain it by; give some with --data",
                    options.model);
  return stored;
}

void run_explain(World& world, const ExplainOptions& options) {
  const pb::Scores scores = scores_to_explain(world, options);
  Json columns = Json::array();
  std::vector<std::vector<std::string>> table = {{"column", "logloss added", "standard error"}};
  for (const pb::Importance& each : scores.importance()) {
    columns.push_back(
        {{"name", each.column()}, {"importance", each.loss()}, {"error", each.error()}});
    table.push_back(
        {each.column(), fmt::format("{:.5f}", each.loss()), fmt::format("{:.5f}", each.error())});
  }
  if (options.json)
    return print_json({{"rows", scores.importance_rows()},
                       {"logloss", total_loss(scores)},
                       {"columns", columns}});
  fmt::print("{}", table_text(table, "lrr"));
}

}  // namespace

void add_explain_command(CLI::App& program, World& world) {
  CLI::App& command =
      *program.add_subcommand("explain", "Rank the columns by what shuffling each costs a model");
  command.footer("Example:\n  clickmill explain model --data last_day.gz");
  const auto options = std::make_shared<ExplainOptions>(command);
  add_model_argument(command, options->model);
  options->flags.add_files("--data", "data.test",
                           "Rows with labels, in place of the model's test or validation rows");
  command
      .add_option("--rows", options->rows,
                  fmt::format("How many of those to shuffle among ({})", kRowsToShuffle))
      ->check(CLI::Range(2, 10'000'000).description(""))
      ->type_name("N");
  command.add_flag("--json", options->json, "Print the result as JSON");
  command.callback([options, &world] { run_explain(world, *options); });
}

}  // namespace clickmill
