#include "proto/setting_values.h"
#include "store/manifest.h"
#include "tests/cluster/job.h"

namespace clickmill {
namespace {

using InitFrom = Job;

TEST_F(InitFrom, ASettingThatIsGivenWinsEvenAtItsDefault) {
  const Words job = {"--model", "fm", "--overwrite", "--data", write("log.csv", shop_log(0, 100))};
  train(job + Words{"--set", "table.precision=fp16", "--out", dir / "source"});
  const auto settings_with = [&](const Words& more) {
    train(job + Words{"--init-from", dir / "source"} + more);
    return fmt::to_string(
        fmt::join(to_values(read_manifest(model).settings()).at("table.precision"), ""));
  };
  EXPECT_THAT(settings_with({}), testing::HasSubstr("fp16"));
  EXPECT_THAT(settings_with({"--set", "table.precision=fp32"}),
              testing::Not(testing::HasSubstr("fp16")));
}

}  // namespace
}  // namespace clickmill
