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

// One epoch is the default run's first, which early stopping keeps unless a later one is better.
TEST_P(RealCriteo, ReachesTheTargetWithDefaultSettings) {
  const auto valid = train(criteo(GetParam()) + Words{"--epochs", "1"})["valid"];
  EXPECT_GE(valid["auc"], 0.755);
  EXPECT_LE(valid["logloss"], 0.485);
}

INSTANTIATE_TEST_SUITE_P(Each, RealCriteo, testing::Values("lr", "fm", "deepfm", "fide"),
                         [](const auto& each) { return each.param; });

TEST_F(RealData, TheLadderIsCalibratedOnAlimama) {
  const auto valid = train({"--model", "ladder", "--data", data / "alimama/train.csv.gz", "--valid",
                            data / "alimama/valid.csv.gz", "--set", "data.lists.C2=;"})["valid"];
  EXPECT_LE(valid["logloss"], 0.0975);
}

TEST_F(RealData, FourWorkersAreAsAccurateAsOneLocallyAndUnderMpirun) {
  const auto one = train(criteo("deepfm"))["valid"];
  const Words four = training(criteo("deepfm") + Words{"--workers", "4", "--servers", "3"});
  for (const Words& command : {clickmill_command(four), mpirun_command(4, four)}) {
    const auto many = Process(command).wait().json()["valid"];
    EXPECT_NEAR(many["auc"], one["auc"], 0.002);
    EXPECT_NEAR(many["logloss"], one["logloss"], 0.002);
  }
}

}  // namespace
}  // namespace clickmill
