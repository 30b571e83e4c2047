#include "base/random.h"
#include "store/manifest.h"
#include "tests/cluster/job.h"

namespace clickmill {
namespace {

using testing::HasSubstr;
using Recipe = Job;

TEST_F(Recipe, WithNoFlagsItHoldsRowsOutAndSaysWhatItChose) {
  const Path log = write("log.csv", shop_log(0, 4000));
  const Finished run = run_clickmill(training({"--data", log}));
  EXPECT_THAT(run.err, HasSubstr("holding out a tenth"));
  EXPECT_THAT(run.err, HasSubstr("training gated-wide-deep"));
  EXPECT_NEAR(run.json()["valid"]["rows"], 400, 80);
  const Path others = write("others.csv", shop_log(4000, 2000));
  EXPECT_GT(run_clickmill({"eval", model, "--data", others, "--json"}).json()["auc"],
            best_shop_auc(4000, 2000) - 0.02);
  // What it chose is in the checkpoint, so the same command carries on.
  EXPECT_EQ(train({"--data", log, "--resume"})["rows"], run.json()["rows"]);
  EXPECT_EQ(train({"--data", log, "--epochs", "1", "--overwrite"})["rows"], 4000);
  EXPECT_EQ(train({"--data", log, "--set", "split.valid=0", "--set", "split.test=0",
                   "--overwrite"})["rows"],
            4000);
}

TEST_F(Recipe, TheModelThatIsKeptIsTheAverageThatWasScored) {
  const Path valid = write("valid.tsv", synthetic_rows(4000, 2));
  const Words job = {"--data",     write("log.tsv", synthetic_rows(15'000, 1)),
                     "--valid",    valid,
                     "--test",     valid,
                     "--model",    "gated-wide-deep",
                     "--set",      "table.weight_decay=0.9",
                     "--overwrite"};
  const double plain = train(job + Words{"--set", "train.average=false"})["valid"]["logloss"];
  for (const char* workers : {"1", "3"}) {
    const nlohmann::json run = train(job + Words{"--workers", workers});
    const double loss = run["valid"]["logloss"];
    EXPECT_NEAR(run["test"]["logloss"], loss, 1e-6);
    EXPECT_NEAR(run_clickmill({"eval", model, "--data", valid, "--json"}).json()["logloss"], loss,
                1e-6);
    if (workers == std::string("1")) {
      EXPECT_LT(loss, plain);
    }
  }
}

TEST_F(Recipe, ACountWithManyValuesIsReadByItsSizeToo) {
  const auto write_log = [&](const char* name, uint64_t seed) {
    std::string text = "label,views\n";
    Random random(seed);
    for (int row = 0; row < 5000; ++row) {
      const uint64_t views = random.below(30'000);
      text += fmt::format("{:d},{}\n", random.below(30'000) < views, views);
    }
    return write(name, text);
  };
  // The true chances have an AUC of 5/6.
  EXPECT_GT(
      train({"--data", write_log("a.csv", 1), "--test", write_log("b.csv", 2)})["test"]["auc"],
      0.8);
  EXPECT_EQ(numbers_in(predict(write("odd.csv", "views\n12.5\nmany\n"))).size(), 2);
}

TEST_F(Recipe, TuneSplitsByTimeAndLeavesTheBestModelAndAJobThatMakesIt) {
  std::string text = "label,colour,born,when\n";
  Random random(1);
  for (int row = 0; row < 2000; ++row) {
    const uint64_t colour = random.below(9);
    text += fmt::format("{:d},c{},{}-05-01,2024-01-{:02}\n", random.below(10) <= colour, colour,
                        1950 + row % 50, 1 + random.below(25));
  }
  const Path log = write("log.csv", text);
  const Finished run =
      run_clickmill({"tune", "--data", log, "--minutes", "0", "--out", dir / "search", "--json"});
  EXPECT_THAT(run.err, HasSubstr("whose when is 2024-01-23 or later"));
  EXPECT_EQ(run.json()["trials"], 1);
  EXPECT_GT(run.json()["epochs"], 2);
  write("job.toml", "mine");
  EXPECT_THAT(run_clickmill({"tune", "--data", log, "--minutes", "0", "--out", dir.path()}).err,
              HasSubstr("is not from tune"));
  EXPECT_EQ(read_file(dir / "job.toml"), "mine");
  const nlohmann::json longer =
      run_clickmill({"tune", "--data", log, "--minutes", "0.05", "--out", dir / "search", "--json"})
          .json();
  EXPECT_GT(longer["trials"], 1);
  EXPECT_LE(longer["valid"]["logloss"], run.json()["valid"]["logloss"]);

  const nlohmann::json again = train({"--config", dir / "search/job.toml"});
  EXPECT_EQ(again["valid"]["rows"], longer["valid"]["rows"]);
  EXPECT_NEAR(again["valid"]["logloss"], longer["valid"]["logloss"], 1e-6);
  model = dir / "search/model";
  EXPECT_EQ(numbers_in(predict(log)).size(), 2000);
}

}  // namespace
}  // namespace clickmill
