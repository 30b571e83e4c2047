#include <list>

#include "apps/cli/output.h"
#include "apps/commands/commands.h"
#include "base/os/piped_input.h"
#include "base/text/csv.h"
#include "base/text/text.h"
#include "data/encode/embedding_file.h"
#include "launch/interrupts.h"
#include "proto/setting_values.h"
#include "store/manifest.h"
#include "store/shard_view.h"

namespace clickmill {
namespace {

struct EmbeddingsOptions {
  std::string model;
  std::string column;
  std::string values;
  std::string out;
  bool verbatim = false;
};

void run_embeddings(const EmbeddingsOptions& options) {
  const Interrupts interrupts;
  MappedTables tables(
      std::make_shared<const Checkpoint>(options.model, read_manifest(options.model)));
  const pb::Manifest& manifest = tables.checkpoint().manifest();
  const pb::Feature& feature = feature_with_values(manifest.signature(), options.column);
  const auto table = static_cast<int>(feature.table());
  const int dim = tables.checkpoint().dim(table);
  Output out(options.out, options.model, {options.values});

  std::vector<std::string> header = {feature.name()};
  for (int i = 0; i < dim; ++i) header.push_back(fmt::format("{}_{}", feature.name(), i));
  std::string text = csv_line(header);
  int64_t unseen = 0;
  std::list<PipedInput> pipes;
  read_values(readable_path(options.values, pipes, [&] { interrupts.check(); }),
              manifest.signature(), feature,
              read_settings<DataSettings>(for_other_files(to_values(manifest.settings()))),
              [&](const std::string& value, Key key) {
                text += csv_cell(value, options.verbatim);
                tables.find(table, &key, 1, [&](size_t /*i*/, const float* row) {
                  text += row == nullptr ? std::string(dim, ',') + '\n'
                                         : fmt::format(",{}\n", fmt::join(row, row + dim, ","));
                  unseen += row == nullptr ? 1 : 0;
                });
                if (text.size() < (1 << 16)) return;
                out.file().write(std::exchange(text, {}));
                interrupts.check();
              });
  out.file().write(text);
  out.commit();
  if (unseen > 0)
    fmt::print(stderr, "left empty, since training saw them too seldom: {}\n",
               count_of(unseen, "value"));
}

}  // namespace

void add_embeddings_command(CLI::App& program) {
  CLI::App& command = *program.add_subcommand(
      "embeddings", "Print a column's values with their embeddings, as CSV");
  command.footer(
      "Example:\n  clickmill embeddings model --column item --values items.csv --out vectors.csv");
  const auto options = std::make_shared<EmbeddingsOptions>();
  add_model_argument(command, options->model);
  command.add_option("--column", options->column, "The column")->type_name("NAME")->required();
  command
      .add_option("--values", options->values,
                  "A log that has the column, or its values, one on each line")
      ->type_name("FILE")
      ->required();
  command.add_option("--out", options->out, "A file to write, in place of standard output")
      ->type_name("FILE");
  command.add_flag("--verbatim", options->verbatim,
                   "Leave values that look like formulas as they are");
  command.callback([options] { run_embeddings(*options); });
}

}  // namespace clickmill
