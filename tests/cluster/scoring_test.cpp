#include "data/io/gzip.h"
#include "tests/cluster/job.h"

namespace clickmill {
namespace {

class Scoring : public Job {
 protected:
  Scoring() {
    train(Words{"--data", write("train.csv", shop_log(0, 2000)), "--model", "deepfm"} +
          small_tower);
  }

  std::string rows = shop_log(1000, 9000);
  Path log = write("log.csv", rows);
};

TEST_F(Scoring, AnyClusterPredictsTheSameInOrderAndChangesNothing) {
  const auto before = files_in(model);
  const std::string alone = predict(log, {"--threads", "1"});
  EXPECT_EQ(lines_of(alone).size(), 9000);
  EXPECT_TRUE(predict(log, {"--threads", "1", "--workers", "3", "--servers", "2"}) == alone);
  // If rows were made for unseen values, the second file would score differently from the first.
  EXPECT_TRUE(predict(log, {write("again.gz", gzip(rows)), "--threads", "1", "--servers", "1"}) ==
              alone + alone);
  EXPECT_NEAR(numbers_in(predict(write("one.csv", shop_log(1000 + 7777, 1))))[0],
              numbers_in(alone)[7777], 1e-6);
  EXPECT_TRUE(files_in(model) == before);
}

TEST_F(Scoring, EvalGivesTheGlobalMetricsOfThePredictionFile) {
  const std::vector<double> predictions = numbers_in(predict(log, {"--workers", "3"}));
  std::vector<bool> clicked;
  double loss = 0;
  for (const std::string& line : lines_of(rows.substr(rows.find('\n') + 1))) {
    const double chance = predictions[clicked.size()];
    clicked.push_back(line[0] == '1');
    loss -= std::log(clicked.back() ? chance : 1 - chance);
  }
  const auto scores =
      run_clickmill({"eval", model, "--data", log, "--json", "--workers", "3"}).json();
  EXPECT_EQ(scores["rows"], 9000);
  EXPECT_NEAR(scores["auc"], pairwise_auc(predictions, clicked), 1e-12);
  EXPECT_NEAR(scores["logloss"], loss / 9000, 1e-6);
  EXPECT_NEAR(scores["click_rate"], std::count(clicked.begin(), clicked.end(), true) / 9000.0,
              1e-12);
  EXPECT_NEAR(scores["mean_prediction"],
              std::accumulate(predictions.begin(), predictions.end(), 0.0) / 9000, 1e-6);
}

TEST_F(Scoring, OneClassHasANullAuc) {
  const Path one = write("one.csv", shop_log(0, 1));
  EXPECT_TRUE(run_clickmill({"eval", model, "--data", one, "--json"}).json().at("auc").is_null());
}

TEST_F(Scoring, PredictNeedsNoLabelAndFindsColumnsByName) {
  const std::string expected =
      predict(write("a.csv", "label,id,colour,size\n1,r5,c3,2.5\n0,,new,\n"));
  EXPECT_EQ(predict(write("b.csv", "size\textra\tcolour\tid\n2.5\tx\tc3\tr5\n\tx\tnew\t\n")),
            expected);
  EXPECT_EQ(predict(write("empty.csv", "")), "");
  expect_refusal(
      run_clickmill({"predict", model, "--data", write("c.csv", "id,color,size\n1,2,3\n")}),
      "c.csv:1:1: no column is named \"colour\"");
}

TEST_F(Scoring, AFailedPredictLeavesTheOldFileAndNeverReplacesItsInput) {
  const Path out = write("scores", "old");
  const Path bad = write("bad.csv", shop_log(0, 30'000) + "1,2\n");
  const auto before = files_in(dir.path());
  expect_refusal(run_clickmill({"predict", model, "--data", bad, "--out", out}),
                 "bad.csv:30002:3:");
  expect_refusal(run_clickmill({"predict", model, "--data", log, "--out", log}), "would replace");
  expect_refusal(
      run_clickmill({"predict", model, "--data", log, "--out", model / "clickmill.model"}),
      "would replace");
  EXPECT_TRUE(files_in(dir.path()) == before);
}

TEST_F(Scoring, TheModelsOwnSettingsCannotBeChanged) {
  expect_refusal(run_clickmill({"eval", model, "--data", log, "--set", "model.dim=9"}),
                 "model.dim");
}

TEST_F(Scoring, ADamagedModelIsRefusedByName) {
  for (const auto& [name, bytes] : model_files(model)) {
    if (name.ends_with(".toml")) continue;
    const std::string file = Path(name).filename();
    std::string altered = bytes;
    for (size_t i = 32; i < altered.size(); i += 3) altered[i] ^= 1;
    for (const std::string& damaged : {altered, bytes.substr(0, bytes.size() / 2)}) {
      write_file(model / name, damaged);
      expect_refusal(run_clickmill({"eval", model, "--data", log}), file);
      expect_refusal(run_clickmill({"eval", model, "--data", log, "--servers", "2"}), file);
    }
    std::filesystem::remove(model / name);
    expect_refusal(run_clickmill({"eval", model, "--data", log}),
                   file == "clickmill.model" ? "no model" : file);
    write_file(model / name, bytes);
  }
}

}  // namespace
}  // namespace clickmill
