#include <cstdlib>

#include "tests/cluster/job.h"

namespace clickmill {
namespace {

class RealData : public Job {
 protected:
  void SetUp() override {
    const char* folder = std::getenv("CLICKMILL_DATA");
    if (folder == nullptr || *folder == '\0') GTEST_SKIP() << "CLICKMILL_DATA is unset";
    data = folder;
  }

  Words criteo(const std::string& name) const {
    return {"--model",    name,
            "--data",     data / "criteo/train.tsv.gz",
            "--valid",    data / "criteo/valid.tsv.gz",
            "--overwrite"};
  }

  Path data;
};

class RealCriteo : public RealData, public testing::WithParamInterface<std::string> {};

// FIDE's epoch takes a minute, so it gets only the default run's first.
TEST_P(RealCriteo, ReachesTheTargetWithDefaultSettings) {
  const Words limit = GetParam() == "fide" ? Words{"--epochs", "1"} : Words{};
  const auto valid = train(criteo(GetParam()) + limit)["valid"];
  EXPECT_GE(valid["auc"], 0.755);
  EXPECT_LE(valid["logloss"], 0.485);
}

INSTANTIATE_TEST_SUITE_P(Each, RealCriteo, testing::Values("lr", "fm", "deepfm", "fide"),
                         [](const auto& each) { return each.param; });

TEST_F(RealData, TheLadderIsCalibratedOnAlimama) {
  const auto valid = train({"--model", "ladder", "--data", data / "alimama/train.csv.gz", "--valid",
                            data / "alimama/valid.csv.gz"})["valid"];
  EXPECT_LE(valid["logloss"], 0.0975);
  EXPECT_GE(valid["auc"], 0.53);  // A constant would meet the bound above.
}

TEST_F(RealData, EveryFormTrainsWithNoFlags) {
  for (const auto& [name, rows] :
       std::map<std::string, int>{{"alimama_native.txt", 47},
                                  {"assistments_raw_bom.csv", 1548},
                                  {"criteo_counts_as_floats.txt", 200},
                                  {"criteo_id_label_header_crlf.csv", 200},
                                  {"criteo_terabyte.gz", 1000},
                                  {"taobao_sequences.csv", 100}}) {
    const Words label = name.starts_with("taobao") ? Words{"--label", "clk"} : Words{};
    for (const char* tower : {"deepfm", "gru"})
      EXPECT_EQ(train(Words{"--data", data / "forms" / name, "--model", tower, "--overwrite"} +
                      label)["rows"],
                rows)
          << name;
  }
  train({"--data", data / "avazu/train.csv.gz", "--model", "lr", "--overwrite"});
  EXPECT_EQ(lines_of(predict(data / "forms/avazu_unlabelled.csv")).size(), 200);
}

TEST_F(RealData, CriteosTestLayoutIsScoredWithNoColumnShifted) {
  const Path labelled = data / "forms/criteo_id_label_header_crlf.csv";
  train({"--data", labelled, "--model", "fm"});
  std::string test;
  for (std::string line : lines_of(read_file(labelled))) {
    std::ranges::replace(line, ',', '\t');
    if (!line.starts_with("Id")) test += line.substr(line.find('\t') + 3) + "\n";
  }
  EXPECT_EQ(predict(write("test.txt", test)), predict(labelled));
}

// Asynchronous runs differ, so each side is a mean of three seeds.
TEST_F(RealData, FourWorkersAreAsAccurateAsOneLocallyAndUnderMpirun) {
  const auto mean_scores = [&](const std::function<Words(const Words&)>& launch,
                               const char* workers) {
    std::pair<double, double> mean;
    for (const char* seed : {"1", "2", "3"}) {
      const Words job =
          criteo("deepfm") +
          Words{"--workers", workers, "--servers", "3", "--seed", seed, "--set", "model.width=64"};
      const auto valid = Process(launch(training(job))).wait().json()["valid"];
      mean.first += valid["auc"].get<double>() / 3;
      mean.second += valid["logloss"].get<double>() / 3;
    }
    return mean;
  };
  const auto one = mean_scores(clickmill_command, "1");
  const auto on_four_ranks = [](const Words& job) { return mpirun_command(4, job); };
  for (const auto& four : {mean_scores(clickmill_command, "4"), mean_scores(on_four_ranks, "4")}) {
    EXPECT_NEAR(four.first, one.first, 0.002);
    EXPECT_NEAR(four.second, one.second, 0.002);
  }
}

}  // namespace
}  // namespace clickmill
