#include <csignal>

#include "tests/cluster/job.h"

namespace clickmill {
namespace {

using testing::HasSubstr;

class Compare : public Job {
 protected:
  Words study(const Words& more) const {
    return Words{"compare", "--data", log, "--out", dir / "study", "--epochs", "2"} + more;
  }

  Path log = write("log.csv", shop_log(0, 3000));
};

TEST_F(Compare, ReportsTestRowsAndChoosesOnValidationRows) {
  const Words grid = study({"--models", "lr,fm", "--grid", "table.linear_rate=1e-6,0.05", "--grid",
                            "table.rate=1e-6", "--seeds", "2"});
  const auto results = run_clickmill(grid + Words{"--json"}).json()["results"];
  ASSERT_EQ(results.size(), 4);
  for (const auto& row : results) {
    EXPECT_EQ(row["chosen"], row["settings"]["table.linear_rate"] == "0.05");
    const double first = row["runs"][0]["test"]["logloss"];
    const double second = row["runs"][1]["test"]["logloss"];
    EXPECT_NEAR(row["logloss"], (first + second) / 2, 1e-12);
    EXPECT_NEAR(row["logloss_sd"], std::abs(first - second) / std::sqrt(2), 1e-12);
    EXPECT_EQ(row["runs"][1]["test"]["click_rate"], results[0]["runs"][0]["test"]["click_rate"]);
  }
  const auto alone = train({"--data", log, "--model", "lr", "--epochs", "2", "--seed", "2", "--set",
                            "split.by=random", "--set", "table.linear_rate=0.05"});
  EXPECT_EQ(results[1]["runs"][1]["test"], alone["test"]);

  const Finished again = run_clickmill(grid + Words{"--format", "csv"});
  EXPECT_THAT(again.err, testing::Not(HasSubstr("epoch")));
  EXPECT_THAT(lines_of(again.output())[2],
              testing::StartsWith("lr,table.linear_rate=0.05 table.rate=1e-6,2,0."));
  EXPECT_THAT(run_clickmill(grid).output(),
              HasSubstr(fmt::format("{:.4f} ± ", results[1]["auc"].get<double>())));
}

TEST_F(Compare, KeepsFinishedRunsWhenInterruptedButNotForAChangedLog) {
  const Words seeds = study({"--models", "lr", "--json", "--seeds"});
  Process first(clickmill_command(seeds + Words{"1000"}));
  first.wait_for_message("run 3/");
  ::kill(first.pid(), SIGINT);
  EXPECT_EQ(first.wait().exit_code, kExitSignalBase + SIGINT);
  const Finished resumed = run_clickmill(seeds + Words{"2"});
  EXPECT_EQ(resumed.json()["results"][0]["seeds"], 2);
  EXPECT_THAT(resumed.err, testing::Not(HasSubstr("epoch")));
  write("log.csv", shop_log(0, 2000));
  EXPECT_THAT(run_clickmill(seeds + Words{"1"}).err, HasSubstr("epoch"));
}

TEST_F(Compare, FnnStartsFromAFactorizationMachineAndAMistakeShowsFirst) {
  EXPECT_THAT(run_clickmill(study({"--models", "fnn", "--set", "model.width=8"})).err,
              HasSubstr("starting from the table of"));
  expect_refusal(run_clickmill(study({"--models", "lr,nope"})), "nope");
  expect_refusal(run_clickmill(study({"--models", "lr", "--grid", "model.dim=4,x"})), "model.dim");
  expect_refusal(run_clickmill(study({"--models", "lr", "--grid", "data.limit=200,600"})),
                 "the same rows");
  expect_refusal(run_clickmill(study({"--models", "fm", "--grid", "data.group=colour,"})),
                 "the same rows");
  expect_refusal(
      run_clickmill(study({"--models", "fm", "--grid", "model.dim=4,8", "--grid", "model.dim=2"})),
      "twice");
}

TEST_F(Compare, ARunThatDivergesDoesNotEndTheStudy) {
  const Finished run =
      run_clickmill(study({"--models", "fm", "--grid", "table.rate=1e30,0.02", "--json"}));
  EXPECT_EQ(run.exit_code, kExitFailure);
  EXPECT_EQ(nlohmann::json::parse(run.out)["results"].size(), 1);
}

}  // namespace
}  // namespace clickmill
