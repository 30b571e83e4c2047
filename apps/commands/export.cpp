#include <list>

#include "apps/commands/commands.h"
#include "base/error.h"
#include "base/text/text.h"
#include "export/formats.h"
#include "launch/interrupts.h"
#include "report/report_file.h"
#include "store/manifest.h"
#include "store/model_folder.h"

namespace clickmill {
namespace {

struct ExportOptions {
  std::string model;
  std::string out;
  bool overwrite = false;
  bool serving = false;
};

uint64_t bytes_in(const Path& checkpoint) {
  uint64_t bytes = 0;
  for (const auto& file : std::filesystem::directory_iterator(checkpoint))
    bytes += file.file_size();
  return bytes;
}

// It is published as a trained model is, so `serve` follows it and `rollback` undoes it.
void export_for_serving(const ExportOptions& options) {
  const Interrupts interrupts;
  const Checkpoint model(options.model, read_manifest(options.model));
  if (model.manifest().for_serving())
    throw bad_input("{}: is a serving model already", options.model);
  const Path out = options.out;
  if (std::filesystem::exists(out) && std::filesystem::equivalent(out, options.model))
    throw bad_input("--out is the model's own folder, which could then not be trained again");
  if (std::filesystem::exists(out / kManifestName) && !read_manifest(out).for_serving())
    throw bad_input("{}: has a model that can be trained; export into another folder", options.out);
  ModelFolder folder(out, options.overwrite ? Existing::kOverwrite : Existing::kRefuse);
  const Path staged = out / stage_checkpoint(out);
  const pb::Manifest manifest = write_serving_model(model, staged, [&] { interrupts.check(); });
  const uint64_t bytes = bytes_in(staged);
  folder.publish(manifest, read_settings_toml(options.model, model.manifest()));
  leave_report(out,
               [&] { return report_page({reported(name_of_model(out, manifest), manifest)}); });
  fmt::print("{}: {}, where the model has {}\n", printable(options.out), size_text(bytes),
             size_text(bytes_in(options.model / Path(model.manifest().checkpoint()))));
}

void run_export(const ExportOptions& options) {
  const Interrupts interrupts;
  const Checkpoint model(options.model, read_manifest(options.model));
  const std::vector<std::pair<const char*, std::function<void(File&)>>> parts = {
      {"tower.onnx", [&](File& out) { out.write(tower_as_onnx(model)); }},
      {"tables.safetensors",
       [&](File& out) { write_safetensors(model, out, [&] { interrupts.check(); }); }},
      {"schema.json", [&](File& out) { out.write(schema_as_json(model.manifest())); }},
      {"score.py", [&](File& out) { out.write(score_script()); }}};
  const Path folder = options.out;
  for (const auto& [name, write] : parts) {
    if (!options.overwrite && std::filesystem::exists(folder / name))
      throw bad_input("{}: is there already; add --overwrite to replace it",
                      (folder / name).string());
  }
  create_folder(folder);
  // All are written before any appears, so that a failure leaves no mix of two models.
  std::list<AtomicFile> staged;
  for (const auto& [name, write] : parts) write(staged.emplace_back(folder / name).file());
  interrupts.check();
  for (AtomicFile& file : staged) file.commit();
  for (const auto& [name, write] : parts) {
    fmt::print("{:>10}  {}\n", size_text(std::filesystem::file_size(folder / name)),
               printable((folder / name).string()));
  }
}

}  // namespace

void add_export_command(CLI::App& program) {
  CLI::App& command = *program.add_subcommand(
      "export", "Write a model as ONNX, safetensors and JSON, or smaller for serving");
  command.footer(
      "Example:\n  clickmill export model --out exported\n  python exported/score.py rows.csv");
  const auto options = std::make_shared<ExportOptions>();
  add_model_argument(command, options->model);
  command.add_option("--out", options->out, "The folder to write into")
      ->type_name("DIR")
      ->required();
  command.add_flag("--overwrite", options->overwrite, "Replace the export that is there");
  command.add_flag("--serving", options->serving,
                   "Write a clickmill model with 8-bit rows and nothing that only training needs");
  command.callback(
      [options] { options->serving ? export_for_serving(*options) : run_export(*options); });
}

}  // namespace clickmill
