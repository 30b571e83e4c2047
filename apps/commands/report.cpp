#include "apps/cli/setting_flags.h"
#include "apps/commands/commands.h"
#include "apps/commands/score.h"
#include "base/error.h"
#include "base/os/find_files.h"
#include "base/os/piped_input.h"
#include "base/text/text.h"
#include "proto/setting_values.h"
#include "report/report_file.h"
#include "store/manifest.h"

namespace clickmill {
namespace {

namespace fs = std::filesystem;

struct ReportOptions {
  explicit ReportOptions(CLI::App& command) : flags(command) {}

  SettingFlags flags;
  std::vector<std::string> folders;
  std::string out;
};

// The folder of a study stands for its runs.
std::vector<Path> model_folders(const std::vector<std::string>& given) {
  std::vector<Path> folders;
  for (const std::string& folder : given) {
    std::set<Path> inner;
    if (fs::is_directory(folder) && !fs::exists(Path(folder) / kManifestName)) {
      for (const auto& entry : fs::directory_iterator(folder)) {
        std::error_code unreadable;
        if (fs::exists(entry.path() / kManifestName, unreadable)) inner.insert(entry.path());
      }
    }
    if (inner.empty()) inner = {folder};
    folders.insert(folders.end(), inner.begin(), inner.end());
  }
  return folders;
}

// Names each run by its model, plus the settings in which another run of that model differs.
void name_by_settings(std::vector<ReportedModel>& runs) {
  std::vector<SettingValues> all;
  all.reserve(runs.size());
  for (const ReportedModel& run : runs) all.push_back(to_values(run.manifest.settings()));
  for (size_t i = 0; i < runs.size(); ++i) {
    const SettingItems model = all[i]["model.name"];
    runs[i].name = model.at(0);
    for (const auto& setting : SettingValues(all[i])) {
      const bool differs = std::ranges::any_of(all, [&](SettingValues& other) {
        return other["model.name"] == model && other[setting.first] != setting.second;
      });
      if (differs)
        runs[i].name += fmt::format(" {}={}", setting.first, fmt::join(setting.second, ","));
    }
  }
}

void run_report(World& world, const ReportOptions& options) {
  std::vector<ReportedModel> models;
  const std::vector<Path> folders = model_folders(options.folders);
  for (const Path& folder : folders) {
    const pb::Manifest manifest = read_manifest(folder);
    models.push_back(reported(name_of_model(folder, manifest), manifest));
  }
  const bool one_folder = options.folders.size() == 1;
  // A study's own page is that of `compare`, which alone knows the grid.
  const bool study = one_folder && folders[0] != options.folders[0];
  if (study) name_by_settings(models);
  const Path out = !options.out.empty() ? Path(options.out)
                   : one_folder ? Path(options.folders[0]) / (study ? "runs.html" : kReportName)
                                : Path(kReportName);
  refuse_to_replace_other_file(out);
  for (size_t i = 0; i < models.size(); ++i) {
    JobSettings settings;
    pb::Job job = scoring_job(pb::Job::EVAL, folders[i], options.flags, settings);
    if (settings.data.test.empty()) break;
    if (models.size() > 1 &&
        (world.under_mpi() || std::ranges::any_of(find_files(settings.data.test), is_pipe)))
      throw bad_input("--data is read for each model in turn, which a pipe or mpirun rules out");
    job.set_profiled(true);
    job.set_importance_rows(kRowsToShuffle);
    models[i].scores = run_evaluation(world, job, settings).test();
    models[i].scored_on = fmt::format("rows of {}{}", shown_name(settings.data.test[0]),
                                      settings.data.test.size() > 1 ? " and more" : "");
  }
  if (options.out == "-") return fmt::print("{}", report_page(models));
  write_page(out, report_page(models));
  fmt::print("{}\n", printable(out.string()));
}

}  // namespace

void add_report_command(CLI::App& program, World& world) {
  CLI::App& command =
      *program.add_subcommand("report", "Write one HTML page of curves and figures about models");
  command.footer(
      "Example:\n  clickmill report monday tuesday --data wednesday.csv --out both.html");
  const auto options = std::make_shared<ReportOptions>(command);
  command.add_option("models", options->folders, "Folders of trained models, or of a study")
      ->type_name("DIR")
      ->required();
  options->flags.add_files("--data", "data.test",
                           "Rows to score them on, in place of each one's test or validation rows");
  options->flags.add("--group", "data.group", "COLUMN", "With --data, a column for per-group AUC");
  command.add_option("--out", options->out, "DIR/report.html, or for several, report.html here")
      ->type_name("FILE");
  command.callback([options, &world] { run_report(world, *options); });
}

}  // namespace clickmill
