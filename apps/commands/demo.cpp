#include <fmt/format.h>

#include "apps/commands/commands.h"
#include "apps/commands/synth.h"
#include "apps/commands/train.h"
#include "base/text/text.h"
#include "metrics/metrics.h"

namespace clickmill {
namespace {

void run_demo(World& world) {
  constexpr int64_t kTrainingRows = 500'000;
  constexpr int64_t kTestRows = 50'000;
  const Interrupts interrupts;
  const TempDir folder;
  const auto write = [&](const char* name, uint64_t seed, int64_t rows) {
    return write_synthetic_dataset(folder / name, {SyntheticDataset::Shape::kKaggle, 1, seed}, rows,
                                   interrupts);
  };
  fmt::print(stderr, "writing a synthetic click log\n");
  write("train.tsv", 1, kTrainingRows);
  const pb::Scores best = write("test.tsv", 2, kTestRows);

  JobSettings settings;
  settings.data.train = {folder / "train.tsv"};
  settings.data.test = {folder / "test.tsv"};
  settings.model = {.name = "fide", .dim = 4, .width = 64, .depth = 2};
  settings.cluster.workers = 2;
  settings.cluster.servers = 2;
  const pb::Outcome outcome =
      train_model(world, interrupts, settings, folder / "model", Existing::kRefuse);

  fmt::print(
      "\nA small FIDE, trained in {} by 2 workers and 2 servers, on {} that it has not seen:\n"
      "  FIDE           {}\n"
      "  best possible  {}\n\n"
      "Now try your own log:\n"
      "  clickmill train --data log.csv --label clicked --out model\n",
      duration_text(outcome.seconds()), count_of(kTestRows, "row"), describe(outcome.test()),
      describe(best));
}

}  // namespace

void add_demo_command(CLI::App& program, World& world) {
  program.add_subcommand("demo", "Train a small FIDE on a synthetic log, on a local cluster")
      ->footer("Example:\n  clickmill demo")
      ->callback([&world] { run_demo(world); });
}

}  // namespace clickmill
