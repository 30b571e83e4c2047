#include "tests/cluster/job.h"

namespace clickmill {
namespace {

using SlowDisk = Job;

TEST_F(SlowDisk, ASaveThatOutlastsTheTimeoutLosesNoWorker) {
  const Words job = {
      "--model", "deepfm", "--workers",         "2",      "--servers",
      "2",       "--set",  "cluster.timeout=2", "--data", write("log.csv", shop_log(0, 20'000))};
  const Finished run = Process(Words{"env", "LD_PRELOAD=" CLICKMILL_SLOW_DISK} +
                               clickmill_command(training(job + small_tower)))
                           .wait();
  EXPECT_GT(run.json()["seconds"], 5);
  EXPECT_THAT(run.err, testing::Not(testing::HasSubstr("lost")));
}

}  // namespace
}  // namespace clickmill
