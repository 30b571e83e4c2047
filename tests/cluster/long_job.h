#pragma once

#include <csignal>

#include "tests/cluster/job.h"
#include "tests/support/saved_rows.h"

namespace clickmill {

// A job that lasts a few seconds, so that things can happen in the middle of its epoch.
class LongJob : public Job {
 protected:
  static inline const int64_t kRows = sanitized_program() != nullptr ? 60'000 : 200'000;

  Words long_job(const Words& more) const {
    return Words{"--data",  log,
                 "--test",  fresh,
                 "--model", "deepfm",
                 "--batch", "32",
                 "--set",   "table.min_count=1",
                 "--set",   "cluster.timeout=3"} +
           small_tower + more;
  }

  // Returns just after a checkpoint in mid-epoch.
  static void save_midway(Process& job) {
    job.wait_for_message("training ");
    ::kill(job.pid(), SIGUSR1);
    job.wait_for_message("saved a checkpoint at");
  }

  static pid_t pid_of(const Process& job, const std::string& role) {
    for (const Descendant& process : descendants_of(job.pid())) {
      if (process.role == role) return process.pid;
    }
    throw failure("the job has no {}", role);
  }

  // Expects that no row is lost, no more are repeated than `result` reports, and the AUC is near
  // the best possible.
  void expect_whole(const nlohmann::json& result) const {
    EXPECT_EQ(result["rows"], kRows);
    int64_t repeats = 0;
    const std::vector<uint32_t> steps = steps_of_shop_rows(model, kRows);
    EXPECT_EQ(std::ranges::count(steps, 0), 0);
    for (const uint32_t count : steps) repeats += count > 1 ? count - 1 : 0;
    EXPECT_LE(repeats, result["rows_repeated"]);
    EXPECT_LE(result["rows_repeated"], result["restarts"].get<int>() * kRows / 16);
    EXPECT_NEAR(result["test"]["auc"], best_shop_auc(kRows, 5000), 0.003);
  }

  // Each row has an id, which is a key that is either still there or was evicted.
  static void expect_whole_but_evicted(const nlohmann::json& result) {
    EXPECT_EQ(result["rows"], kRows);
    EXPECT_GT(result["evicted"], kRows / 2);
    EXPECT_GE(result["keys"].get<int64_t>() + result["evicted"].get<int64_t>(), kRows);
    EXPECT_NEAR(result["test"]["auc"], best_shop_auc(kRows, 5000), 0.003);
  }

  Words lean_table = {"--set", "table.precision=fp16", "--set", "table.memory=256KiB"};
  Path log = write("log.csv", shop_log(0, kRows));
  Path fresh = write("fresh.csv", shop_log(kRows, 5000));
};

}  // namespace clickmill
