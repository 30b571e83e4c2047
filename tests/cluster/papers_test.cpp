// What the GRU, the ladder and --init-from add to a job.

#include "base/random.h"
#include "tests/cluster/job.h"

namespace clickmill {
namespace {

// Users take turns. Each repeats its last answer nine times in ten, and no column says anything.
Words habit_rows(int rows, uint64_t seed) {
  Random random(seed);
  std::vector<uint64_t> habits(50);
  for (uint64_t& habit : habits) habit = random.below(2);
  Words lines;
  for (int row = 0; row < rows; ++row) {
    const uint64_t user = random.below(habits.size());
    if (random.below(10) == 0) habits[user] ^= 1;
    lines.push_back(fmt::format("{},u{}-{},{}\n", habits[user], seed, user, row));
  }
  return lines;
}

std::string habit_log(const Words& rows) {
  return std::accumulate(rows.begin(), rows.end(), std::string("label,user,time\n"));
}

class Recurrent : public Job {
 protected:
  Recurrent() {
    const Words rows = habit_rows(20'000, 1);
    // The later half comes first, so only sequence.time can put a user's rows in order.
    result = train(Words{"--model", "gru", "--data",
                         write("b.csv", habit_log({rows.begin() + 10'000, rows.end()})),
                         write("a.csv", habit_log({rows.begin(), rows.begin() + 10'000})), "--test",
                         write("test.csv", habit_log(fresh)), "--set", "sequence.key=user", "--set",
                         "sequence.time=time", "--set", "sequence.window=16", "--workers", "2",
                         "--servers", "2"} +
                   small_tower);
  }

  Words fresh = habit_rows(3000, 2);
  nlohmann::json result;
};

TEST_F(Recurrent, LearnsFromEarlierLabelsAndNeverFromItsOwnOrLaterOnes) {
  EXPECT_EQ(result["rows"], 20'000);
  EXPECT_NEAR(result["test"]["auc"], 0.9, 0.03);
  const Words before = lines_of(predict(dir / "test.csv"));
  for (const int flipped : {0, 1234, 2500}) {
    Words changed = fresh;
    changed[flipped][0] ^= 1;
    const Words after = lines_of(predict(write("flipped.csv", habit_log(changed))));
    EXPECT_TRUE(std::equal(after.begin(), after.begin() + flipped + 1, before.begin())) << flipped;
    EXPECT_FALSE(after == before);
  }
}

TEST_F(Recurrent, HeldOutRowsKeepTheirHistoryAndInitFromKeepsTheSequences) {
  const Words again = {"--model", "gru",   "--data",      dir / "test.csv", "--init-from",
                       model,     "--out", dir / "again", "--overwrite"};
  for (const Words& split :
       {Words{"--set", "split.test=0.1"},
        Words{"--set", "split.test=0.02", "--set", "split.by=position"},
        Words{"--set", "split.column=time", "--set", "split.test_from=2940"}}) {
    const auto scored = train(again + split);
    EXPECT_EQ(scored["rows"].get<int>() + scored["test"]["rows"].get<int>(), 3000);
    EXPECT_GT(scored["test"]["auc"], 0.8) << split[1];
  }
}

TEST_F(Recurrent, PredictsInInputOrderAndTakesRowsWithNoLabelYet) {
  const std::vector<double> expected = numbers_in(predict(dir / "test.csv"));
  Words rows = fresh;
  rows.back().erase(0, 1);
  std::ranges::reverse(rows);
  std::vector<double> actual = numbers_in(
      predict(write("reversed.csv", habit_log(rows)), {"--workers", "3", "--servers", "2"}));
  std::ranges::reverse(actual);
  EXPECT_THAT(actual, testing::Pointwise(testing::DoubleNear(1e-5), expected));
  EXPECT_EQ(lines_of(predict(write("bare.csv", "user,time\nx,1\nx,2\n"))).size(), 2);
  EXPECT_EQ(predict(write("none.csv", "user,time\n")), "");
  expect_refusal(
      run_clickmill({"recommend", model, "--users", dir / "bare.csv", "--items", dir / "bare.csv"}),
      "without sequences");
}

using Ladder = Job;

TEST_F(Ladder, TrainsWithALastBatchOfOneRowAndScoresARowTheSameAlone) {
  const Path log = write("log.csv", shop_log(0, 257));
  const auto result =
      train({"--model", "ladder", "--data", log, "--test", log, "--batch", "256", "--epochs", "3"});
  EXPECT_EQ(result["rows"], 3 * 257);
  EXPECT_LT(result["test"]["logloss"], 0.75);
  const std::vector<double> together = numbers_in(predict(log));
  for (const int row : {0, 100, 256}) {
    EXPECT_NEAR(numbers_in(predict(write("one.csv", shop_log(row, 1))))[0], together[row], 1e-6);
  }
}

TEST_F(Ladder, TrainsOnRowsWithNoLabelAndDoesNotTakeThemForNonClicks) {
  std::string mixed = shop_log(0, 4000);
  std::string bare;
  for (const std::string& line : lines_of(shop_log(4000, 4000))) {
    bare += line.substr(line.find(',') + 1) + "\n";
    if (line[0] != 'l') mixed += line.substr(1) + "\n";
  }
  const Words data = {"--data", write("mixed.csv", mixed), write("bare.csv", bare), "--test",
                      dir / "mixed.csv"};
  const auto result = train(Words{"--model", "ladder", "--set", "model.width=32"} + data);
  EXPECT_EQ(result["rows"], 12'000);
  EXPECT_EQ(result["test"]["rows"], 4000);
  EXPECT_NEAR(result["test"]["mean_prediction"], result["test"]["click_rate"], 0.05);
  EXPECT_EQ(run_clickmill(training(Words{"--model", "lr", "--overwrite"} + data)).exit_code,
            kExitBadInput);
}

using InitFrom = Job;

TEST_F(InitFrom, TakesTheTableAndTheTowerAndCountsNoRowTwice) {
  const Path log = write("log.csv", shop_log(0, 3000));
  const Words job = {
      "--data",      log,     "--test",           write("test.csv", shop_log(3000, 3000)),
      "--overwrite", "--set", "train.check=false"};
  const Path source = dir / "source";
  const auto first = train(
      job + small_tower +
      Words{"--model", "deepfm", "--out", source, "--servers", "2", "--set", "table.rate=0.02"});
  const Words frozen = job + Words{"--init-from", source,
                                   "--set",       "tower.rate=0",
                                   "--set",       "table.rate=1e-20",
                                   "--set",       "table.linear_rate=1e-20"};

  const auto same =
      train(frozen + small_tower + Words{"--model", "deepfm", "--workers", "2", "--servers", "3"});
  EXPECT_NEAR(same["test"]["logloss"], first["test"]["logloss"], 1e-7);
  EXPECT_EQ(same["keys"], first["keys"]);
  EXPECT_EQ(train(frozen + Words{"--model", "lr", "--set", "table.min_count=1"})["keys"],
            first["keys"].get<int>() + 3000);

  for (const std::string name : {"lr", "fnn", "gru", "ladder"}) {
    const Finished run =
        run_clickmill(training(job + Words{"--model", name, "--init-from", source, "--set",
                                           "model.width=8", "--set", "table.optimizer=ftrl"}));
    EXPECT_GT(run.json()["test"]["auc"], 0.65) << name;
  }
  EXPECT_GT(train(frozen + Words{"--model", "lr"})["test"]["auc"], 0.65);
  expect_refusal(run_clickmill(training(frozen + Words{"--model", "fm", "--set", "model.dim=9"})),
                 "model.dim");
  expect_refusal(
      run_clickmill(training(frozen + Words{"--model", "fm", "--set", "data.buckets=3"})),
      "data.buckets");
}

using Optimizers = Job;

TEST_F(Optimizers, EachLearnsWithItsDefaultRatesAndSurvivesSaving) {
  const Path log = write("log.tsv", synthetic_rows(40'000, 1));
  const Path test = write("test.tsv", synthetic_rows(5000, 2));
  for (const std::string option : {"table.optimizer=adam", "table.optimizer=sgd",
                                   "table.optimizer=ftrl", "tower.optimizer=sgd"}) {
    const auto scores = train(Words{"--model", "deepfm", "--data", log, "--test", test, "--set",
                                    option, "--batch", "1024", "--epochs", "2", "--overwrite"} +
                              small_tower)["test"];
    EXPECT_GT(scores["auc"], 0.6) << option;
    EXPECT_NEAR(scores["mean_prediction"], scores["click_rate"], 0.03) << option;
    EXPECT_EQ(run_clickmill({"eval", model, "--data", test, "--json", "--servers", "2"}).json(),
              scores)
        << option;
  }
}

}  // namespace
}  // namespace clickmill
