#include "apps/commands/synth.h"

#include "apps/commands/commands.h"
#include "base/error.h"
#include "base/text/text.h"
#include "data/io/gzip.h"
#include "metrics/metrics.h"

namespace clickmill {

pb::Scores write_synthetic_dataset(const Path& path, SyntheticDataset log, int64_t rows,
                                   const Interrupts& interrupts) {
  constexpr size_t kPieceBytes = 4 << 20;
  AtomicFile out(path);
  Metrics best;
  std::string text;
  for (int64_t left = rows; left > 0; text.clear()) {
    for (; left > 0 && text.size() < kPieceBytes; --left) {
      const SyntheticDataset::Row row = log.append_row(text);
      best.add(row.logit, row.clicked);
    }
    if (path.extension() == ".gz") text = gzip(text);
    out.file().write(text);
    interrupts.check();
  }
  out.commit();
  return best.scores();
}

void add_synth_command(CLI::App& program) {
  CLI::App& command = *program.add_subcommand("synth", "Write a synthetic log in Criteo's layout");
  command.footer("Example:\n  clickmill synth train.tsv.gz --rows 1000000 --seed 1");
  struct Options {
    std::string file;
    int64_t rows = 0;
    int64_t world = 1;
    int64_t seed = 1;
    std::string shape = "kaggle";
    bool overwrite = false;
  };
  const auto options = std::make_shared<Options>();
  command.add_option("file", options->file, "Written as gzip if it ends in .gz")
      ->type_name("FILE")
      ->required();
  command.add_option("--rows", options->rows, "How many")->type_name("N")->required();
  command.add_option("--world", options->world, "Picks the hidden model that clicks follow")
      ->type_name("N");
  command.add_option("--seed", options->seed, "Picks the rows; use another for a test file")
      ->type_name("N");
  command
      .add_option("--shape", options->shape,
                  "The data set whose cardinalities and click rate it has")
      ->check(CLI::IsMember({"kaggle", "terabyte"}));
  command.add_flag("--overwrite", options->overwrite, "Replace the file if it exists");

  command.callback([options] {
    const Path path = options->file;
    if (options->rows < 1) throw bad_input("--rows is {}; it must be at least 1", options->rows);
    if (!options->overwrite && std::filesystem::is_regular_file(path) &&
        !std::filesystem::is_empty(path)) {
      throw bad_input("{}: the file exists; add --overwrite to replace it", path.string());
    }
    using enum SyntheticDataset::Shape;
    const SyntheticDataset log(options->shape == "kaggle" ? kKaggle : kTerabyte, options->world,
                               options->seed);
    const pb::Scores best = write_synthetic_dataset(path, log, options->rows, Interrupts());
    fmt::print(stderr, "{}, click rate {:.4f}; best possible {}\n", count_of(best.rows(), "row"),
               best.click_rate(), describe(best));
  });
}

}  // namespace clickmill
