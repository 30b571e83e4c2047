#include "apps/commands/compare/study.h"

#include <absl/strings/str_split.h>

#include "base/error.h"
#include "base/os/find_files.h"
#include "base/text/text.h"
#include "launch/init_from.h"
#include "models/catalog.h"
#include "store/manifest.h"

namespace clickmill {
namespace {

std::string run_name(JobSettings settings) {
  settings.train.init_from.empty() ? complete_settings(settings.model) : inherit_settings(settings);
  std::string identity = CLICKMILL_VERSION + settings.all().to_toml();
  std::vector<Path> inputs;
  for (const auto& patterns : {settings.data.train, settings.data.valid, settings.data.test}) {
    for (const Path& path : find_files(patterns)) inputs.push_back(path);
  }
  if (!settings.train.init_from.empty()) {
    inputs.push_back(Path(settings.train.init_from) / kManifestName);
  }
  for (const Path& path : inputs) {
    std::error_code reported_by_the_run;
    identity += fmt::format(
        "{} {} {}\n", path.string(), std::filesystem::file_size(path, reported_by_the_run),
        std::filesystem::last_write_time(path, reported_by_the_run).time_since_epoch().count());
  }
  return fmt::format("{}-seed{}-{:016x}", settings.model.name, settings.train.seed,
                     hash_bytes(identity));
}

}  // namespace

std::vector<Candidate> list_candidates(const JobSettings& base,
                                       const std::vector<std::string>& models,
                                       const std::vector<std::string>& grid) {
  std::vector<Candidate> candidates;
  std::set<std::string> varied;
  for (const std::string& model : models) {
    candidates.push_back({{}, base});
    candidates.back().settings.model.name = find_model(model).name;
  }
  for (const std::string& axis : grid) {
    const size_t equals = axis.find('=');
    if (equals == std::string::npos) {
      throw bad_input("--grid {} has no values; write KEY=A,B", quoted_text(axis));
    }
    const std::string key = axis.substr(0, equals);
    if (JobSettings().all().has(key, kFixedInStudy)) {
      throw bad_input(
          "--grid {}: all runs have the same rows and scores, and --models and --seeds vary the "
          "model and the seed",
          quoted_text(axis));
    }
    if (!varied.insert(key).second)
      throw bad_input("--grid has {} twice; write KEY=A,B", quoted_text(key));
    const std::vector<std::string> values = absl::StrSplit(axis.substr(equals + 1), ',');
    for (const Candidate& partial : std::exchange(candidates, {})) {
      for (const std::string& value : values) {
        Candidate& candidate = candidates.emplace_back(partial);
        candidate.assignments.push_back(axis.substr(0, equals + 1) + value);
        candidate.settings.all().set_from_argument(candidate.assignments.back());
        candidate.settings.given.insert(key);
      }
    }
  }
  return candidates;
}

Json Study::run(JobSettings settings) {
  // FNN is by definition trained on a factorization machine's rows.
  if (settings.model.name == "fnn" && settings.train.init_from.empty()) {
    JobSettings machine = settings;
    machine.model = {.name = "fm", .dim = settings.model.dim};
    settings.train.init_from = folder_ / run(machine).at("run").get<std::string>();
  }
  const std::string name = run_name(settings);
  const Path record = folder_ / name / "result.json";
  if (std::filesystem::exists(record)) {
    Json kept = Json::parse(File::open(record).read_all(), nullptr, /*allow_exceptions=*/false);
    if (kept.contains("run")) return kept;
  }
  Json result = training_json(train_model(world_, interrupts_, settings, folder_ / name,
                                          Existing::kResume, /*in_study=*/true));
  result["run"] = name;
  replace_file(record, result.dump() + "\n");
  return result;
}

}  // namespace clickmill
