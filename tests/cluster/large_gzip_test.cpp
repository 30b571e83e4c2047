#include "base/random.h"
#include "data/io/gzip.h"
#include "store/manifest.h"
#include "store/model_folder.h"
#include "tests/cluster/long_job.h"
#include "tests/support/virtual_hosts.h"

namespace clickmill {
namespace {

// A gzip file that is too large for the scheduler to read, since its rows are padded with noise.
class LargeGzip : public LongJob {
 protected:
  static std::string padded(const Words& lines) {
    Random random(1);
    std::string text = lines[0] + ",noise\n";
    for (const std::string& line : std::span(lines).subspan(1)) {
      (text += line) += ',';
      for (int64_t word = 0; word < 12'000'000 / kRows; ++word)
        append_bytes(text, (random.bits() & 0x3f3f'3f3f'3f3f'3f3f) + 0x3030'3030'3030'3030);
      text += '\n';
    }
    return text;
  }

  Words job_on(const Path& file, const Words& more = {}) {
    log = file;
    return long_job(Words{"--set", "data.ignore=noise"} + more);
  }

  Words lines = lines_of(read_file(log));
  Path plain = log;
};

TEST_F(LargeGzip, ResumesInMidFileToTheSameModelAndLeavesNoRestartPoints) {
  const Words job = job_on(write("log.gz", gzip(padded(lines))), {"--resume"});
  expect_whole(train(job));
  const std::string expected = predict(plain);
  EXPECT_TRUE(predict(log, {"--workers", "3"}) == expected);

  model = dir / "broken";
  for (const bool loses_points : {false, true}) {
    Process run(clickmill_command(training(job)));
    save_midway(run);
    ::kill(run.pid(), SIGTERM);
    run.wait();
    EXPECT_NE(read_manifest(model, kResumeName).trainer_state().cursor().stretches(), 0);
    EXPECT_FALSE(is_empty(restart_folder(model)));
    if (loses_points) remove_all(restart_folder(model));
  }
  train(job);
  EXPECT_TRUE(predict(plain) == expected);
  EXPECT_FALSE(exists(restart_folder(model)));
}

TEST_F(LargeGzip, FeedsSeveralWorkersAndSurvivesTheLossOfOne) {
  Process run(clickmill_command(
      training(job_on(write("log.gz", gzip(padded(lines))), {"--workers", "4"}))));
  save_midway(run);
  ::kill(pid_of(run, "worker"), SIGKILL);
  const nlohmann::json result = run.wait().json();
  EXPECT_EQ(result["restarts"], 1);
  EXPECT_EQ(result["worker_seconds"].size(), 4);
  expect_whole(result);
}

TEST_F(LargeGzip, FeedsEightHostsThatLoseAWorkerAndAServer) {
  if (const std::string why = VirtualHosts::obstacle(); !why.empty()) GTEST_SKIP() << why;
  VirtualHosts hosts(8, {.delay = std::chrono::milliseconds(1)});
  Process job(
      hosts.mpirun(training(Words{"--data", write("log.gz", gzip(padded(lines))), "--test", fresh,
                                  "--model", "deepfm", "--batch", "128", "--threads", "1", "--set",
                                  "table.min_count=1", "--set", "data.ignore=noise"} +
                            small_tower)));
  const auto kill_a = [&](const std::string& role) {
    const std::vector<Descendant> processes = hosts.processes();
    ::kill(std::ranges::find(processes, role, &Descendant::role)->pid, SIGKILL);
  };
  job.wait_for_message("on 8 workers and 8 servers");
  hosts.router().wait_for_packets(10'000);
  ::kill(job.pid(), SIGUSR1);
  job.wait_for_message("saved a checkpoint at");
  kill_a("server");
  job.wait_for_message("carrying on from");
  kill_a("worker");
  const nlohmann::json result = job.wait().json();
  EXPECT_EQ(result["restarts"], 2);
  expect_whole(result);
}

// Each run of clicks is longer than a worker could shuffle.
TEST_F(LargeGzip, IsShuffledByTheSchedulerIfItsClicksComeInRuns) {
  const auto run = kRows / 4;
  for (auto first = lines.begin() + 1; first != lines.end(); first += run)
    std::sort(first, first + run);
  Process job(clickmill_command(training(job_on(write("log.gz", gzip(padded(lines)))))));
  save_midway(job);
  EXPECT_FALSE(exists(restart_folder(model)));
  expect_whole(job.wait().json());
}

}  // namespace
}  // namespace clickmill
