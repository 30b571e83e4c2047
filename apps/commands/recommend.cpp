#include <fmt/format.h>

#include "apps/cli/output.h"
#include "apps/commands/commands.h"
#include "base/error.h"
#include "base/os/resources.h"
#include "base/text/csv.h"
#include "base/text/text.h"
#include "data/cells/parsing.h"
#include "inference/recommender.h"
#include "launch/interrupts.h"
#include "proto/setting_values.h"
#include "proto/signature_facts.h"
#include "store/manifest.h"

namespace clickmill {
namespace {

struct RecommendOptions {
  std::string model;
  std::string users;
  std::string items;
  std::string out;
  std::string label;
  int64_t top = 10;
  bool lowest = false;
  int threads = usable_cpus();
};

DataFile open_one(const std::string& path, const SettingValues& settings,
                  const pb::ModelSignature& signature) {
  std::vector<DataFile> files =
      open_data_files({path}, read_settings<DataSettings>(settings), signature);
  if (files.size() != 1) throw bad_input("{}: one file is needed, with a header", path);
  return std::move(files[0]);
}

int task_named(const std::string& label, const pb::ModelSignature& signature) {
  for (int t = 0; t < signature.tasks_size(); ++t) {
    if (label.empty() || same_name(signature.tasks(t).column(), label)) return t;
  }
  throw bad_input("--label is {}, and the model predicts {}", quoted_text(label),
                  fmt::join(label_names(signature), ", "));
}

void run_recommend(const RecommendOptions& options) {
  if (options.top < 1 || options.threads < 1) {
    throw bad_input("--top and --threads must be at least 1");
  }
  const Interrupts interrupts;  // Before any thread starts, since threads inherit its mask.
  const auto saved =
      std::make_shared<const Checkpoint>(options.model, read_manifest(options.model));
  const pb::ModelSignature& signature = saved->manifest().signature();
  const SettingValues settings = for_other_files(to_values(saved->manifest().settings()));
  const DataFile users = open_one(options.users, settings, signature);
  const DataFile items = open_one(options.items, settings, signature);
  const Recommender recommender(signature, users, items);
  Output out(options.out, options.model, {options.users, options.items});
  if (!recommender.missing_columns().empty()) {
    fmt::print(stderr, "in neither file, and so read as missing: {}\n",
               printable(fmt::to_string(fmt::join(recommender.missing_columns(), " "))));
  }

  Predictor predictor(MappedTables(saved), {.threads = options.threads, .short_batches = true});

  std::string text = csv_line({users.columns()[users.naming_column()], "rank",
                               items.columns()[items.naming_column()], "score"});
  recommender.recommend(predictor, task_named(options.label, signature), options.top,
                        options.lowest, [&](const std::string& user, const auto& best) {
                          for (size_t i = 0; i < best.size(); ++i) {
                            text += csv_line({user, fmt::to_string(i + 1), *best[i].item,
                                              fmt::to_string(best[i].score)});
                          }
                          if (text.size() > (1 << 16)) out.file().write(std::exchange(text, {}));
                          interrupts.check();
                        });
  out.file().write(text);
  out.commit();
}

}  // namespace

void add_recommend_command(CLI::App& program) {
  CLI::App& command = *program.add_subcommand("recommend", "Print each user's best items, as CSV");
  command.footer(
      "Example:\n  clickmill recommend model --users users.csv --items items.csv --top 5");
  const auto options = std::make_shared<RecommendOptions>();
  add_model_argument(command, options->model);
  command.add_option("--users", options->users, "The users' columns; the first names them")
      ->type_name("FILE")
      ->required();
  command.add_option("--items", options->items, "The items' columns; the first names them")
      ->type_name("FILE")
      ->required();
  command.add_option("--label", options->label, "The label to rank by (the first)")
      ->type_name("NAME");
  command.add_option("--top", options->top, "Items for each user (10)")->type_name("N");
  command.add_flag("--lowest", options->lowest,
                   "The lowest scores, as for exercises that need practice");
  command.add_option("--out", options->out, "A file to write, in place of standard output")
      ->type_name("FILE");
  command.add_option("--threads", options->threads, "Compute threads")->type_name("N");
  command.callback([options] { run_recommend(*options); });
}

}  // namespace clickmill
