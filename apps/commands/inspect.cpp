// The inspect command: shows how a dataset would be read, or what a model holds.

#include <list>

#include <fmt/format.h>

#include "apps/cli/results.h"
#include "apps/cli/setting_flags.h"
#include "apps/cli/table_text.h"
#include "apps/commands/commands.h"
#include "base/os/find_files.h"
#include "base/os/piped_input.h"
#include "data/dataset/dataset_size.h"
#include "data/encode/rows.h"
#include "data/kinds/kinds.h"
#include "data/schema/description.h"
#include "data/split/split.h"
#include "launch/interrupts.h"
#include "launch/job_settings.h"
#include "proto/setting_values.h"
#include "proto/signature_facts.h"
#include "store/manifest.h"

namespace clickmill {
namespace {

void print_lines(const std::vector<std::string>& lines) {
  for (const std::string& line : lines) fmt::print("{}\n", printable(line));
}

Json columns_json(const pb::ModelSignature& signature, const std::vector<FeatureFacts>& facts) {
  Json columns = Json::array();
  for (int f = 0; f < signature.features_size(); ++f) {
    const pb::Feature& feature = signature.features(f);
    if (kind_of(feature).shown_as.empty()) continue;
    Json column = {{"name", feature.name()}, {"kind", kind_of(feature).shown_as}};
    if (!feature.list_separator().empty()) column["separator"] = feature.list_separator();
    if (is_history(feature)) column["history_of"] = feature.history_of();
    if (is_vector(feature)) column["length"] = feature.centres_size();
    if (!facts.empty()) {
      column.update({{"distinct", facts[f].distinct},
                     {"missing", facts[f].missing},
                     {"commonest", facts[f].commonest}});
    }
    columns.push_back(std::move(column));
  }
  return columns;
}

void print_dataset(const DataFile& first, size_t files, const InferredSchema& inferred) {
  constexpr size_t kLongestValue = 32;
  print_lines(
      {fmt::format("{}{}: {}", first.layout.path(),
                   files > 1 ? " and " + count_of(files - 1, "more file") : "", inferred.form),
       describe_size(inferred), ""});
  std::vector<std::vector<std::string>> table = {
      {"column", "kind", "distinct", "missing", "commonest"}};
  for (const Json& column : columns_json(inferred.signature, inferred.facts)) {
    const std::string value = column["commonest"];
    table.push_back(
        {column["name"],
         column["kind"].get<std::string>() +
             (column.contains("separator") ? " (" + column.value("separator", "") + ")" : "") +
             (column.contains("history_of") ? " of " + column.value("history_of", "") : ""),
         with_commas(column["distinct"]),
         fmt::format("{:.1f}%", 100 * column["missing"].get<double>()),
         shortened(value, kLongestValue)});
  }
  fmt::print("{}", table_text(table, "llrrl"));
  if (inferred.sampled_rows < inferred.rows) {
    fmt::print("Columns are judged by a sample of {}.\n",
               count_of(std::llround(inferred.sampled_rows), "row"));
  }
  print_lines(describe_rows(inferred.signature));
  print_lines(describe_omissions(inferred));
}

Json dataset_json(size_t files, const InferredSchema& inferred) {
  Json left_out = Json::array();
  for (const LeftOut& column : inferred.left_out)
    left_out.push_back({{"name", column.name}, {"why", column.why}});
  const auto or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  return {{"files", files},
          {"form", inferred.form},
          {"preset", or_null(inferred.preset)},
          {"rows", inferred.endless ? Json() : Json(std::llround(inferred.rows))},
          {"exact", inferred.exact},
          {"bad_rows", inferred.bad_rows},
          {"sampled_rows", std::llround(inferred.sampled_rows)},
          {"label", or_null(label_name(inferred.signature))},
          {"click_rate", is_quantity(inferred.signature.tasks(0)) ? NAN : inferred.click_rate},
          {"weight", or_null(inferred.signature.weight())},
          {"columns", columns_json(inferred.signature, inferred.facts)},
          {"left_out", left_out},
          {"leaks", inferred.leaks}};
}

void inspect_dataset(DataSettings data, bool json) {
  const Interrupts interrupts;
  std::list<PipedInput> pipes;
  for (const Path& path : find_files(std::exchange(data.train, {})))
    data.train.push_back(readable_path(path, pipes, [&] { interrupts.check(); }));
  data.valid = data.test = {};
  const std::vector<DataFile> files = open_and_split(data, {}).train;
  const InferredSchema inferred = infer_schema(files, data, {.attends = true, .inspecting = true});
  check_first_rows(bind_columns(files, inferred.signature, true), inferred.signature);
  if (json) return print_json(dataset_json(files.size(), inferred));
  print_dataset(files[0], files.size(), inferred);
}

std::set<uint32_t> dims_in_use(const pb::ModelSignature& signature) {
  std::set<uint32_t> dims;
  for (const pb::Feature& feature : signature.features())
    dims.insert(signature.tables(static_cast<int>(feature.table())).dim());
  return dims;
}

void inspect_model(const Path& folder, bool json) {
  const bool finished = std::filesystem::exists(folder / kManifestName);
  const pb::Manifest manifest = read_manifest(folder, finished ? kManifestName : kResumeName);
  const pb::ModelSignature& signature = manifest.signature();
  const uint64_t keys = key_count(manifest);
  uint64_t parameters = 0;
  for (const pb::SavedTensor& tensor : manifest.tower().tensors())
    parameters += tensor.weights().bytes() / sizeof(float);
  const std::string name = model_name(manifest);
  const pb::TrainerState& trainer_state = manifest.trainer_state();
  if (json) {
    Json model = {
        {"model", name},
        {"finished", finished},
        {"label", label_name(signature)},
        {"click_rate", is_quantity(signature.tasks(0)) ? NAN : signature.tasks(0).prior()},
        {"epochs", manifest.epochs()},
        {"rows", manifest.rows()},
        {"keys", keys},
        {"dim", signature.tables(0).dim()},
        {"parameters", parameters},
        {"columns", columns_json(signature, {})},
        {"leaks", std::vector(manifest.leaks().begin(), manifest.leaks().end())},
        {"evicted", trainer_state.evicted()}};
    if (signature.tasks_size() > 1) model["labels"] = label_names(signature);
    if (trainer_state.has_valid())
      model["valid"] = scores_json(trainer_state.valid(), manifest.training_columns());
    return print_json(model);
  }
  print_lines(
      {fmt::format("{}: {} {} that predicts {}", folder.string(), name,
                   manifest.for_serving() ? "serving model"
                   : finished             ? "model"
                                          : "checkpoint",
                   fmt::join(label_names(signature), ", ")),
       fmt::format("trained on {} in {}", count_of(manifest.rows(), "row"),
                   count_of(manifest.epochs(), "whole epoch")),
       fmt::format("{} with embeddings of {}, and {} in the tower", count_of(keys, "key"),
                   fmt::join(dims_in_use(signature), " or "), count_of(parameters, "parameter"))});
  if (trainer_state.has_valid()) fmt::print("validation: {}\n", scores_text(trainer_state.valid()));
  print_lines(describe_features(signature));
  print_lines(describe_rows(signature));
  print_lines(describe_cautions(manifest));
}

}  // namespace

void add_inspect_command(CLI::App& program) {
  CLI::App& command =
      *program.add_subcommand("inspect", "Show what would be read of a log, or describe a model");
  command.footer(
      "Examples:\n  clickmill inspect log.csv --label clicked\n  clickmill inspect model");
  struct Options {
    SettingFlags flags;
    std::vector<std::string> paths;
    bool json = false;
  };
  const std::shared_ptr<Options> options(new Options{SettingFlags(command, /*runs_job=*/false)});
  command.add_option("paths", options->paths, "A log's files or folders, or a model's folder")
      ->type_name("PATH");
  options->flags.add("--label", "data.label", "A,B", "The column to predict, or several");
  options->flags.add_config();
  command.add_flag("--json", options->json, "Print the result as JSON");
  command.callback([options] {
    const std::vector<std::string>& paths = options->paths;
    for (const char* name : {kManifestName, kResumeName}) {
      if (paths.size() == 1 && std::filesystem::exists(Path(paths[0]) / name))
        return inspect_model(paths[0], options->json);
    }
    JobSettings settings;
    Settings all = settings.all();
    options->flags.apply(all);
    if (!paths.empty()) settings.data.train = paths;
    if (settings.data.train.empty()) throw bad_input("name a log or a model; see --help");
    inspect_dataset(settings.data, options->json);
  });
}

}  // namespace clickmill
