// Tests the features that billions of rows need, on datasets of a few hundred thousand.

#include "data/io/gzip.h"
#include "store/manifest.h"
#include "tests/cluster/job.h"
#include "tests/support/saved_rows.h"

namespace clickmill {
namespace {

using testing::HasSubstr;
using LongLog = Job;

TEST_F(LongLog, ATableAtItsBudgetEvictsSaysSoAndKeepsWhatMatters) {
  const Words job = {"--data",    write("log.csv", shop_log(0, 100'000)),
                     "--test",    write("new.csv", shop_log(100'000, 5000)),
                     "--model",   "fm",
                     "--servers", "2",
                     "--set",     "table.min_count=1"};
  const Finished run = run_clickmill(training(job + Words{"--set", "table.memory=256KiB"}));
  const auto result = run.json();
  EXPECT_THAT(run.err, HasSubstr("the table has reached 0.2 MiB on a server"));
  EXPECT_LT(result["keys"], 10'000);
  EXPECT_EQ(result["keys"].get<int>() + result["evicted"].get<int>(), 100'000 + 5 + 7 + 3);
  EXPECT_NEAR(result["test"]["auc"], best_shop_auc(100'000, 5000), 0.003);
  EXPECT_TRUE(predict(dir / "new.csv", {"--servers", "1"}) == predict(dir / "new.csv"));
  expect_refusal(run_clickmill(training(job + Words{"--set", "table.memory=40"})), "such as 40GiB");
}

TEST_F(LongLog, SixteenBitsDoNotHideDivergence) {
  const Finished run =
      run_clickmill(training({"--data", write("log.csv", shop_log(0, 2000)), "--model", "fm",
                              "--set", "table.rate=1e20", "--set", "table.precision=fp16"}));
  EXPECT_THAT(run.err, HasSubstr("diverged"));
}

TEST_F(LongLog, OneGzipFileKeepsFourWorkersBusyAndEachRowIsTrainedOnce) {
  constexpr int kRows = 300'000;
  const auto result =
      train(Words{"--data", write("log.gz", gzip(shop_log(0, kRows))), "--model", "deepfm",
                  "--workers", "4", "--batch", "64", "--set", "table.min_count=1"} +
            small_tower);
  EXPECT_EQ(std::ranges::count(steps_of_shop_rows(model, kRows), 1), kRows);
  ASSERT_EQ(result["worker_seconds"].size(), 4);
  for (const auto& worker : result["worker_seconds"]) EXPECT_GT(worker["rows"], kRows / 20);
}

TEST_F(LongLog, DroppingNonClicksLeavesPredictionsTrue) {
  const Words job = Words{"--data",     write("log.csv", shop_log(0, 200'000)),
                          "--test",     write("new.csv", shop_log(200'000, 20'000)),
                          "--set",      "data.keep_negatives=0.1",
                          "--overwrite"} +
                    small_tower;
  for (const char* name : {"lr", "deepfm"}) {
    const auto result = train(job + Words{"--model", name});
    const double click_rate = result["test"]["click_rate"];
    EXPECT_NEAR(result["rows"], 200'000 * (click_rate + 0.1 * (1 - click_rate)), 2000);
    EXPECT_EQ(result["test"]["rows"], 20'000);
    EXPECT_NEAR(result["test"]["mean_prediction"], click_rate, 0.03 * click_rate);
  }
  expect_refusal(run_clickmill(training(job + Words{"--model", "gru"})), "data.keep_negatives");
}

TEST_F(LongLog, DailyJobsKeepCountsAndStateAndDropIdleKeys) {
  const auto day = [&](const std::string& ids, const Words& more) {
    std::string text = "label,id\n";
    for (size_t i = 0; i < ids.size(); ++i) text += fmt::format("{},{}\n", i % 2, ids[i]);
    return run_clickmill(training(Words{"--data", write("day.csv", text), "--model", "deepfm",
                                        "--overwrite", "--set", "table.key_dropout=0"} +
                                  more));
  };
  const Words chained = {"--init-from", model, "--set", "table.expire_after=2"};
  EXPECT_EQ(day("aabbc", {}).json()["keys"], 1 + 2);
  EXPECT_EQ(day("ac", chained).json()["keys"], 1 + 3);  // c has now been seen twice.
  EXPECT_EQ(day("acd", chained).json()["keys"], 1 + 3);
  const Finished last = day("aa", chained);
  EXPECT_EQ(last.json()["keys"], 1 + 2);
  EXPECT_THAT(last.err, HasSubstr("1 idle key expired"));
  EXPECT_EQ(read_manifest(model).tower().steps(), 4);
}

}  // namespace
}  // namespace clickmill
