#include "base/random.h"
#include "store/manifest.h"
#include "store/shard_view.h"
#include "tests/cluster/job.h"

namespace clickmill {
namespace {

using testing::HasSubstr;

class Crosses : public Job {
 protected:
  // Each user meets the same few items again and again. With `by_pair`, whether a user likes an
  // item is a coin toss that nothing but its earlier rows can tell; without, every label is one.
  Path write_log(const char* name, int rows, uint64_t seed, bool by_pair) const {
    std::string text = "label,user,item,day\n";
    Random random(hash_of(seed));  // Seeds 1 and 2 would give one stream, a step apart.
    for (int row = 0; row < rows; ++row) {
      const uint64_t user = random.below(1000);
      const uint64_t item = hash_of(user, random.below(8)) % 1000;
      const uint64_t toss =
          by_pair && random.below(10) > 0 ? hash_of(user, item, 1) : random.below(2);
      text += fmt::format("{},u{},i{},d{}\n", toss % 2, user, item, random.below(7));
    }
    return write(name, text);
  }

  // The sums of the table that counts, which are its rows and its clicks.
  std::pair<double, double> counted() const {
    const Checkpoint saved(model, read_manifest(model));
    std::pair<double, double> sums;
    for (int shard = 0; shard < kShards; ++shard) {
      const ShardView view(saved, saved.shard(1, shard));
      for (size_t i = 0; i < view.keys().size(); ++i) {
        sums.first += view.row(i)[0];
        sums.second += view.row(i)[1];
      }
    }
    return sums;
  }
};

TEST_F(Crosses, AreFoundWhereTheyHelpAndNowhereElse) {
  const Words job = {"--data", write_log("a.csv", 24'000, 1, true), "--epochs", "2", "--overwrite",
                     "--test", write_log("b.csv", 5000, 2, true)};
  const Finished run = run_clickmill(training(job));
  EXPECT_THAT(run.err, HasSubstr("click counts of: user*item"));
  EXPECT_GT(run.json()["test"]["auc"], 0.92);
  EXPECT_LT(train(job + Words{"--set", "data.find_crosses=false"})["test"]["auc"], 0.89);

  train({"--data", write_log("c.csv", 24'000, 1, false), "--overwrite", "--set",
         "train.check=false"});
  EXPECT_EQ(read_manifest(model).signature().crosses_size(), 0);
}

TEST_F(Crosses, NoRowSeesItsOwnLabelInAnyEpochOnAnyCluster) {
  const Path log = write_log("a.csv", 20'000, 1, false);
  // The embeddings and linear weights hardly move, so that the counts are all that there is.
  const Words job = {"--model",
                     "gated-wide-deep",
                     "--data",
                     log,
                     "--epochs",
                     "3",
                     "--overwrite",
                     "--test",
                     write_log("b.csv", 20'000, 2, false),
                     "--set",
                     "data.crosses=user*item,user",
                     "--set",
                     "table.rate=1e-20",
                     "--set",
                     "table.linear_rate=1e-20",
                     "--set",
                     "table.start_deviation=0"};
  const auto clicks = static_cast<double>(std::ranges::count_if(
      lines_of(read_file(log)), [](const std::string& line) { return line[0] == '1'; }));
  for (const char* workers : {"1", "4"}) {
    const Finished run =
        run_clickmill(training(job + Words{"--workers", workers, "--servers", "2"}));
    EXPECT_NEAR(run.json()["test"]["auc"], 0.5, 0.015);
    int epochs = 0;
    for (const std::string& line : lines_of(run.err)) {
      if (!line.starts_with("epoch")) continue;
      EXPECT_GT(std::stod(line.substr(line.find("loss ") + 5)), std::log(2) - 0.001) << line;
      ++epochs;
    }
    EXPECT_EQ(epochs, 3);
    EXPECT_EQ(counted(), std::pair(2 * 20'000.0, 2 * clicks));
  }
}

TEST_F(Crosses, SurviveAResumeAndAWarmStart) {
  const Path log = write_log("a.csv", 6000, 1, true);
  const Words job = {"--model", "fm", "--data", log, "--set", "data.crosses=item * user"};
  train(job + Words{"--epochs", "2"});
  const std::string unbroken = predict(log);
  train(job + Words{"--epochs", "1", "--overwrite"});
  train(job + Words{"--epochs", "2", "--resume", "--servers", "3"});
  EXPECT_TRUE(predict(log) == unbroken);

  const Path source = std::exchange(model, dir / "next");
  const nlohmann::json next =
      train({"--data", log, "--init-from", source, "--test", write_log("b.csv", 3000, 2, true)});
  EXPECT_EQ(counted().first, 6000);
  EXPECT_GT(next["test"]["auc"], 0.7);
}

TEST_F(Crosses, AWrongNameIsRefused) {
  const Words job = {"--data", write_log("a.csv", 100, 1, true), "--set"};
  expect_refusal(run_clickmill(training(job + Words{"data.crosses=user*label"})),
                 "is no column that the model reads");
}

}  // namespace
}  // namespace clickmill
