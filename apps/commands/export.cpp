#include <list>

#include "apps/commands/commands.h"
#include "base/error.h"
#include "base/text/text.h"
#include "export/formats.h"
#include "launch/interrupts.h"
#include "store/manifest.h"

namespace clickmill {
namespace {

struct ExportOptions {
  std::string model;
  std::string out;
  bool overwrite = false;
};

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
  CLI::App& command =
      *program.add_subcommand("export", "Write a model as ONNX, safetensors and JSON");
  command.footer(
      "Example:\n  clickmill export model --out exported\n  python exported/score.py rows.csv");
  const auto options = std::make_shared<ExportOptions>();
  add_model_argument(command, options->model);
  command.add_option("--out", options->out, "The folder to write into")
      ->type_name("DIR")
      ->required();
  command.add_flag("--overwrite", options->overwrite, "Replace the export that is there");
  command.callback([options] { run_export(*options); });
}

}  // namespace clickmill
