#include <csignal>
#include <fstream>

#include "tests/cluster/job.h"

namespace clickmill {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

class Failure : public Job {
 protected:
  // A job that would run for hours.
  Words endless() const {
    return training({"--data", log, "--model", "fm", "--epochs", "1000000", "--servers", "2",
                     "--workers", "2", "--overwrite"});
  }

  // Once the job is training, sends `signal` to it; then all its processes must end in 5 s.
  static Finished stop(const Words& command, int signal) {
    Process job(command);
    job.wait_for_message("epoch 1/");
    const std::vector<Descendant> processes = descendants_of(job.pid());
    EXPECT_GE(processes.size(), 5);
    ::kill(job.pid(), signal);
    const auto deadline = std::chrono::steady_clock::now() + 5s;
    for (const Descendant& process : processes) {
      EXPECT_TRUE(process.ends_by(deadline)) << process.role;
    }
    return job.wait();
  }

  Path log = write("log.csv", shop_log(0, 5000));
};

TEST_F(Failure, BadInputGivesExitCode2AndOneLine) {
  const auto refuse = [&](const Words& arguments, const std::string& text) {
    expect_refusal(run_clickmill(training(Words{"--model", "lr", "--workers", "2"} + arguments)),
                   text);
    EXPECT_FALSE(std::filesystem::exists(model));
  };
  refuse({"--data", dir / "missing.csv"}, "missing.csv: No such file");
  refuse({"--data", log, "--valid", dir / "missing.csv"}, "missing.csv: No such file");
  refuse({"--data", write("a.csv", shop_log(0, 810) + "2,r,c,1\n")},
         "a.csv:812:1: label is \"2\"; use 0 or 1");
  refuse({"--data", log, "--test", write("b.csv", shop_log(0, 3) + "1,r\n")},
         "b.csv:5:3: the row has 2 cells");
  refuse({"--data", log, write("c.csv", "label,id,colour,size,more\n")},
         "c.csv:1:5: column \"more\"");
  refuse({"--data", log, "--set", "model.dimm=3"},
         "unknown setting \"model.dimm\"; did you mean model.dim?");
  refuse({"--data", log, "--batch", "0"}, "train.batch is \"0\"");
  refuse({"--data", log, "--model", "fido"}, "model.name is \"fido\"");
  refuse({"--data", log, "--label", "\x1b[2J\nx"}, "\\x1b[2J\\x0ax");
  refuse({"--data", log, "--bogus"}, "--bogus");
  refuse({"--data", "/dev/zero"}, "is a pipe or a device");
  refuse({}, "--data");
  expect_refusal(run_clickmill({"trian"}), "did you mean train?");
}

TEST_F(Failure, ABadRowThatOnlyAWorkerSeesIsReportedOnce) {
  const Path late = write("late.csv", shop_log(0, 400'000) + "1,r\n");
  const Finished run = run_clickmill(training({"--data", late, "--model", "lr", "--workers", "3"}));
  EXPECT_EQ(run.exit_code, kExitBadInput);
  EXPECT_THAT(lines_of(run.err), testing::Contains(HasSubstr("clickmill:")).Times(1));
  EXPECT_THAT(lines_of(run.err).back(), HasSubstr("late.csv:400002:3:"));
}

TEST_F(Failure, UnderMpirunBadInputIsReportedOnceWithExitCode2) {
  for (const Words& mistake :
       {Words{"--data", dir / "missing.csv"}, Words{"--data", log, "--set", "no.such=1"}}) {
    const Finished run =
        Process(mpirun_command(3, training(Words{"--model", "lr"} + mistake))).wait();
    EXPECT_EQ(run.exit_code, kExitBadInput);
    EXPECT_THAT(lines_of(run.err), testing::Contains(HasSubstr("clickmill:")).Times(1));
  }
}

TEST_F(Failure, ALossThatIsNotFiniteIsAnErrorAndNoModel) {
  const Finished run =
      run_clickmill(training({"--data", log, "--model", "deepfm", "--set", "tower.rate=1e20"}));
  EXPECT_EQ(run.exit_code, kExitFailure);
  EXPECT_THAT(run.err, HasSubstr("diverged"));
  expect_refusal(run_clickmill({"eval", model, "--data", log}), "no model is here");
}

TEST_F(Failure, AModelIsReplacedOnlyWithOverwriteAndOnlyByAWholeOne) {
  std::filesystem::create_directories(model / "checkpoint-mine");
  for (const char* name : {"notes.txt", "settings.toml", "checkpoint-mine/tower"}) {
    write_file(model / name, "mine");
  }
  const auto users = files_in(model);
  const Words job = {"--data", log, "--model", "lr"};
  train(job);
  const auto first = model_files(model);

  expect_refusal(run_clickmill(training(job)), "--overwrite");
  EXPECT_EQ(
      stop(clickmill_command(endless() + Words{"--valid", log, "--set", "train.patience=1000000"}),
           SIGINT)
          .exit_code,
      kExitSignalBase + SIGINT);
  EXPECT_THAT(files_in(model), testing::IsSupersetOf(first));

  train(job + Words{"--overwrite", "--seed", "2"});
  const auto second = model_files(model);
  EXPECT_FALSE(second == first);
  train(job + Words{"--overwrite", "--seed", "3"});
  EXPECT_EQ(model_files(model).size(), second.size());  // Only one earlier model is kept.
  EXPECT_THAT(second, testing::IsSupersetOf(users));
}

TEST_F(Failure, TwoJobsCannotWriteOneFolder) {
  Process first(clickmill_command(endless()));
  first.wait_for_message("training");
  expect_refusal(run_clickmill(endless()), "another job");
  ::kill(first.pid(), SIGTERM);
  EXPECT_EQ(first.wait().exit_code, kExitSignalBase + SIGTERM);
}

TEST_F(Failure, NoProcessOutlivesAKilledLauncher) {
  EXPECT_EQ(
      stop(Words{"env", "TMPDIR=" + dir.path().string()} + clickmill_command(endless()), SIGKILL)
          .exit_code,
      -SIGKILL);
}

TEST_F(Failure, NoProcessOutlivesAKilledOrInterruptedMpirun) {
  for (const int signal : {SIGKILL, SIGINT}) {
    EXPECT_NE(
        stop(Words{"env", "TMPDIR=" + dir.path().string()} + mpirun_command(2, endless()), signal)
            .exit_code,
        0);
  }
}

TEST_F(Failure, ALocalJobHasOnlySocketsInAPrivateFolder) {
  Process job(clickmill_command(endless()));
  job.wait_for_message("epoch 1/");
  std::map<std::string, std::string> unix_paths;  // By the name that a descriptor links to.
  std::ifstream table("/proc/net/unix");
  for (std::string line; std::getline(table, line);) {
    std::istringstream cells(line);
    const Words words{std::istream_iterator<std::string>(cells), {}};
    unix_paths["socket:[" + words[6] + "]"] = words.size() > 7 ? words[7] : "";
  }
  int named = 0;
  for (const Descendant& process : descendants_of(job.pid())) {
    for (const auto& descriptor :
         std::filesystem::directory_iterator(fmt::format("/proc/{}/fd", process.pid))) {
      std::error_code closed;
      const std::string target = std::filesystem::read_symlink(descriptor, closed);
      if (!target.starts_with("socket:")) continue;
      ASSERT_TRUE(unix_paths.contains(target)) << process.role << " has a network socket";
      if (unix_paths[target].empty()) continue;
      ++named;
      EXPECT_EQ(std::filesystem::status(Path(unix_paths[target]).parent_path()).permissions(),
                std::filesystem::perms::owner_all);
    }
  }
  EXPECT_GE(named, 3);
  ::kill(job.pid(), SIGTERM);
  job.wait();
}

TEST_F(Failure, AMissingTmpdirFailsOnlyWhatNeedsItAndIsNamed) {
  const Words env = {"env", "TMPDIR=" + (dir / "nowhere").string()};
  EXPECT_TRUE(
      Process(env + clickmill_command(training({"--model", "lr", "--data", log, "--valid", log})))
          .wait()
          .json()
          .contains("valid"));
  const Words sequences = {"--model", "gru", "--overwrite", "--data", log};
  train(sequences + small_tower);
  EXPECT_THAT(Process(env + clickmill_command({"predict", model, "--data", log})).wait().err,
              testing::HasSubstr("nowhere"));
}

}  // namespace
}  // namespace clickmill
