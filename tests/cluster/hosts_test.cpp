#include "base/os/liveness.h"
#include "store/manifest.h"
#include "tests/cluster/long_job.h"
#include "tests/support/virtual_hosts.h"

namespace clickmill {
namespace {

using namespace std::chrono_literals;
using testing::ContainsRegex;
using testing::HasSubstr;

class ThreeHosts : public LongJob {
 protected:
  static constexpr LinkQuality kDistant{.delay = 5ms};
  // The default join timeout is 60 s, and an error must not have to wait for it.
  static constexpr auto kPromptly = 30s;

  void SetUp() override {
    if (const std::string why = VirtualHosts::obstacle(); !why.empty()) GTEST_SKIP() << why;
  }

  // Round trips set the time here, so batches are as large as leaves work for three workers.
  Words job_on(const Path& data, const Words& more = {}) const {
    return training(Words{"--data", data, "--test", fresh, "--model", "deepfm", "--batch",
                          kRows < 100'000 ? "128" : "512", "--threads", "1", "--set",
                          "table.min_count=1"} +
                    small_tower + more);
  }

  // Returns just after a checkpoint, with the slow start over and most of the epoch to come.
  static void reach_mid_epoch(VirtualHosts& hosts, Process& job) {
    job.wait_for_message("training deepfm");
    hosts.router().wait_for_packets(1000);
    save_midway(job);
  }

  static void expect_no_process_left(const VirtualHosts& hosts) {
    const Clock::time_point deadline = Clock::now() + kPromptly;
    for (const Descendant& process : hosts.processes()) EXPECT_TRUE(process.ends_by(deadline));
  }

  void expect_prompt_refusal(const VirtualHosts& hosts, const Words& arguments,
                             const std::string& pattern) const {
    const Clock::time_point start = Clock::now();
    const Finished run = Process(hosts.mpirun(arguments)).wait();
    EXPECT_LT(Clock::now() - start, kPromptly);
    EXPECT_EQ(run.exit_code, kExitBadInput) << run.err;
    EXPECT_THAT(run.err, ContainsRegex(pattern));
    EXPECT_FALSE(exists(model / kManifestName));
    expect_no_process_left(hosts);
  }
};

TEST_F(ThreeHosts, FindEachOtherAndTrainOnEveryRowDespiteDelayAndLoss) {
  VirtualHosts hosts(3, {.delay = 5ms, .loss = 0.01});
  const Finished run = Process(hosts.mpirun(job_on(log))).wait();
  EXPECT_THAT(run.err, HasSubstr("on 3 workers and 3 servers"));
  EXPECT_GT(hosts.router().lost_by_chance(), 10);
  EXPECT_EQ(run.json()["restarts"], 0);
  EXPECT_EQ(run.json()["rows_repeated"], 0);
  for (const char* worker : {"worker-0", "worker-1", "worker-2"})
    EXPECT_GT(run.json()["worker_seconds"][worker]["computing"], 0) << worker;
  expect_whole(run.json());
  expect_no_process_left(hosts);
}

TEST_F(ThreeHosts, WaitOutAPartitionOfTenSeconds) {
  VirtualHosts hosts(3, kDistant);
  Process job(hosts.mpirun(job_on(log)));
  reach_mid_epoch(hosts, job);
  hosts.router().cut_off(2);
  std::this_thread::sleep_for(10s);
  EXPECT_THAT(read_file(model / "logs/metrics.jsonl"),
              testing::Not(HasSubstr(R"("event":"epoch")")));
  hosts.router().heal();
  const Finished run = job.wait();
  EXPECT_GT(hosts.router().lost_to_cut(), 0);
  EXPECT_THAT(run.err, testing::Not(HasSubstr("carrying on from")));
  EXPECT_EQ(run.json()["rows_repeated"], 0);
  expect_whole(run.json());
}

TEST_F(ThreeHosts, GoBackToTheCheckpointAfterAPartitionThatOutlastsTheTimeout) {
  VirtualHosts hosts(3, kDistant);
  Process job(hosts.mpirun(job_on(log, {"--set", "cluster.timeout=3"})));
  reach_mid_epoch(hosts, job);
  hosts.router().cut_off(2);
  job.wait_for_message("starting the members afresh");
  hosts.router().heal();
  const Finished run = job.wait();
  EXPECT_THAT(run.err, ContainsRegex("carrying on from [1-9][0-9]*% of epoch 1"));
  expect_whole(run.json());
  expect_no_process_left(hosts);
}

TEST_F(ThreeHosts, GiveUpOnBothSidesOfAPartitionThatOutlastsTheJoinTimeoutToo) {
  VirtualHosts hosts(3, kDistant);
  Process job(
      hosts.mpirun(job_on(log, {"--set", "cluster.timeout=3", "--set", "cluster.join_timeout=5"})));
  reach_mid_epoch(hosts, job);
  const std::vector<Descendant> processes = hosts.processes();
  hosts.router().cut_off(2);
  const Clock::time_point deadline = Clock::now() + kPromptly;
  job.wait_for_message("2 of 3 servers have joined");
  const auto has_ended = [&](const Descendant& each) {
    return each.role == "train" && each.ends_by(deadline);
  };
  EXPECT_EQ(std::ranges::count_if(processes, has_ended), 3);
  hosts.router().heal();  // mpirun itself waits for its daemon there, as long as TCP does.
  EXPECT_EQ(job.wait().exit_code, kExitFailure);
  EXPECT_TRUE(exists(model / kResumeName));
  EXPECT_FALSE(exists(model / kManifestName));
}

TEST_F(ThreeHosts, RefuseAnInterfaceThatOneLacksOrThatLeadsNowhere) {
  const VirtualHosts hosts(3, {});
  expect_prompt_refusal(hosts, job_on(log, {"--set", "cluster.interface=docker0"}),
                        "host node[12] cannot reach the scheduler at .*cluster.interface");
  Process(hosts.on(2, {"ip", "link", "set", "eth0", "down", "name", "eth1", "up"})).wait().output();
  expect_prompt_refusal(hosts, job_on(log, {"--set", "cluster.interface=eth0"}),
                        "host node2 has no IPv4 interface of that name; it has lo, docker0, eth1");
}

TEST_F(ThreeHosts, RefuseDataThatOneCannotSee) {
  const VirtualHosts hosts(3, {});
  create_directory(dir / "local");
  rename(log, dir / "local/log.csv");
  hosts.hide(1, dir / "local");
  expect_prompt_refusal(hosts, job_on(dir / "local/log.csv"),
                        "local/log.csv: worker-1 on host node1 cannot see it");
}

// That host has a folder of the same name, as with a path on each host's own disk.
TEST_F(ThreeHosts, RefuseAnOutputFolderThatOneCannotSee) {
  const VirtualHosts hosts(3, {});
  create_directory(model);
  hosts.hide(2, model);
  expect_prompt_refusal(hosts, job_on(log), "model: .* on host node2 cannot see the job's folder");
}

}  // namespace
}  // namespace clickmill
