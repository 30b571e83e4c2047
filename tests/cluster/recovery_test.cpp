#include <fstream>
#include <iterator>

#include "store/manifest.h"
#include "tests/cluster/long_job.h"

namespace clickmill {
namespace {

using testing::HasSubstr;
using Fault =
    std::tuple<std::string, int, bool>;  // The role, the signal, and whether under mpirun.

class Recovery : public LongJob, public testing::WithParamInterface<Fault> {
 protected:
  nlohmann::json survive(const Words& more) const {
    const auto& [role, signal, under_mpirun] = GetParam();
    const Words arguments = training(long_job(more + Words{"--workers", "3", "--servers", "2"}));
    Process job(under_mpirun ? mpirun_command(3, arguments) : clickmill_command(arguments));
    save_midway(job);
    ::kill(pid_of(job, role), signal);
    const Finished run = job.wait();
    EXPECT_EQ(run.json()["restarts"], 1) << run.err;
    EXPECT_THAT(run.err, HasSubstr(signal == SIGSTOP ? "was frozen" : "died"));
    return run.json();
  }
};

TEST_P(Recovery, TheJobFinishesWithEveryRow) { expect_whole(survive({})); }

TEST_P(Recovery, SoItDoesWithEvictionAnd16Bits) { expect_whole_but_evicted(survive(lean_table)); }

const auto kFaults = testing::Combine(testing::Values("worker", "server", "scheduler"),
                                      testing::Values(SIGKILL, SIGSTOP), testing::Bool());

std::string name_of(const testing::TestParamInfo<Fault>& each) {
  const auto& [role, signal, under_mpirun] = each.param;
  return role + (signal == SIGKILL ? "_killed" : "_frozen") + (under_mpirun ? "_under_mpirun" : "");
}

INSTANTIATE_TEST_SUITE_P(Each, Recovery, kFaults, name_of);

using Rollbacks = LongJob;

TEST_F(Rollbacks, ALoneWorkersJobEndsAsIfNothingHadHappened) {
  train(long_job({}));
  const std::string unbroken = predict(fresh);
  Process job(clickmill_command(training(long_job({"--overwrite"}))));
  job.wait_for_message("training deepfm");
  ::kill(pid_of(job, "server"), SIGKILL);
  job.wait_for_message("carrying on from the start");
  ::kill(job.pid(), SIGUSR1);
  job.wait_for_message("saved a checkpoint at");
  ::kill(pid_of(job, "worker"), SIGKILL);
  EXPECT_EQ(job.wait().json()["restarts"], 2);
  EXPECT_TRUE(predict(fresh) == unbroken);
}

TEST_F(Rollbacks, ARoleThatKeepsDyingEndsTheJobAndShowsItsLog) {
  Process job(clickmill_command(training(long_job({"--set", "cluster.max_restarts=1"}))));
  job.wait_for_message("training deepfm");
  ::kill(pid_of(job, "server"), SIGKILL);
  job.wait_for_message("carrying on from");
  ::kill(pid_of(job, "server"), SIGABRT);
  const Finished run = job.wait();
  EXPECT_EQ(run.exit_code, kExitFailure);
  EXPECT_THAT(lines_of(run.err).back(),
              HasSubstr("server-0 died: Aborted; it has been lost 2 times"));
  EXPECT_THAT(run.err, HasSubstr("SIGABRT"));
  EXPECT_FALSE(exists(model / kManifestName));
}

TEST_F(Rollbacks, ARestartedSchedulerReadsTheFilesThatTheJobBeganWith) {
  Words arguments = training(long_job({"--overwrite"}));
  std::ranges::replace(arguments, log.string(), (dir / "log*.csv").string());
  Process job(clickmill_command(arguments));
  save_midway(job);
  write("log-new.csv", shop_log(0, 10));
  ::kill(pid_of(job, "scheduler"), SIGKILL);
  expect_whole(job.wait().json());

  Process again(clickmill_command(arguments));
  again.wait_for_message("training deepfm");
  write("log-new.csv", shop_log(0, 20));
  ::kill(pid_of(again, "scheduler"), SIGKILL);
  EXPECT_THAT(again.wait().err, HasSubstr("log-new.csv: the file changed while the job ran"));
}

TEST_F(Rollbacks, AStandardErrorThatIsFullOrClosedEndsNothing) {
  for (const std::string redirection : {"2>/dev/full", "2>&-"}) {
    const Words job =
        clickmill_command(training({"--data", fresh, "--model", "lr", "--overwrite"}));
    EXPECT_EQ(
        Process(Words{"sh", "-c", R"(exec "$@" )" + redirection, "sh"} + job).wait().json()["rows"],
        5000);
  }
}

TEST_F(Rollbacks, AKilledRankEndsTheJobAndFewerRanksFinishIt) {
  Process job(mpirun_command(3, training(long_job({}))));
  save_midway(job);
  const std::vector<Descendant> processes = descendants_of(job.pid());
  ::kill(std::ranges::find(processes.rbegin(), processes.rend(), "train", &Descendant::role)->pid,
         SIGKILL);
  EXPECT_NE(job.wait().exit_code, 0);
  const Finished run = Process(mpirun_command(2, training(long_job({"--resume"})))).wait();
  EXPECT_THAT(run.err, testing::ContainsRegex("carrying on from .*% of epoch 1"));
  expect_whole(run.json());
}

TEST_F(Rollbacks, AStalledServerMakesWorkersWaitInFlatMemory) {
  Process job(
      clickmill_command(training(long_job({"--workers", "2", "--set", "cluster.timeout=20"}))));
  save_midway(job);
  const pid_t server = pid_of(job, "server");
  const std::vector<Descendant> processes = descendants_of(job.pid());
  const Descendant& worker = *std::ranges::find(processes, "worker", &Descendant::role);
  // The worker's resident memory in KiB, after a second in which it must stay alive.
  const auto resident = [&] {
    EXPECT_FALSE(worker.ends_by(std::chrono::steady_clock::now() + std::chrono::seconds(1)));
    std::ifstream status(fmt::format("/proc/{}/status", worker.pid));
    for (std::string word; status >> word && word != "VmRSS:";) {
    }
    return *std::istream_iterator<int64_t>(status);
  };
  ::kill(server, SIGSTOP);
  const int64_t before = resident();
  resident();
  EXPECT_LT(resident(), before + 2048 + 256);  // The kernel may gather a huge page.
  ::kill(server, SIGCONT);
  const auto result = job.wait().json();
  EXPECT_EQ(result["restarts"], 0);
  expect_whole(result);
}

TEST_F(Rollbacks, PredictWritesEachLineOnceThoughItLosesAWorker) {
  train({"--data", fresh, "--model", "deepfm"});
  const std::string expected = predict(log);
  Process job(clickmill_command({"predict", model, "--data", log, "--workers", "2"}));
  job.wait_for_output();
  ::kill(pid_of(job, "worker"), SIGKILL);
  const Finished run = job.wait();
  EXPECT_THAT(run.err, HasSubstr("lost worker"));
  EXPECT_TRUE(run.output() == expected);
}

}  // namespace
}  // namespace clickmill
