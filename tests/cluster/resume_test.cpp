#include "store/manifest.h"
#include "tests/cluster/long_job.h"

namespace clickmill {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class Resume : public LongJob {
 protected:
  // Leaves a checkpoint of the middle of an epoch.
  Finished interrupt(const Words& arguments, int signal = SIGINT) const {
    Process job(clickmill_command(training(arguments)));
    save_midway(job);
    const std::vector<Descendant> roles = descendants_of(job.pid());
    ::kill(job.pid(), signal);
    for (const Descendant& role : roles)
      EXPECT_TRUE(role.ends_by(std::chrono::steady_clock::now() + std::chrono::minutes(1)));
    return job.wait();
  }
};

TEST_F(Resume, AfterKillsAndInterruptsOnAnyServersTheModelIsThatOfAnUnbrokenRun) {
  const Words job = {"--data",   write("criteo.tsv", synthetic_rows(40'000, 1)),
                     "--valid",  write("valid.tsv", synthetic_rows(1000, 2)),
                     "--model",  "deepfm",
                     "--set",    "model.dropout=0.2",
                     "--batch",  "8",
                     "--epochs", "2",
                     "--resume"};
  const auto unbroken = train(job + small_tower);
  const std::string expected = predict(dir / "valid.tsv");
  model = dir / "broken";
  EXPECT_EQ(interrupt(job + small_tower + Words{"--servers", "2"}, SIGKILL).exit_code, -SIGKILL);
  const Finished stopped = interrupt(job + small_tower + Words{"--servers", "5"}, SIGTERM);
  EXPECT_EQ(stopped.exit_code, kExitSignalBase + SIGTERM);
  EXPECT_THAT(lines_of(stopped.err).back(), HasSubstr("--resume carries on"));
  const auto resumed = train(job + small_tower);
  for (const char* key : {"rows", "epochs", "best_epoch", "keys", "valid"})
    EXPECT_EQ(resumed[key], unbroken[key]) << key;
  for (const char* servers : {"1", "5"})
    EXPECT_TRUE(predict(dir / "valid.tsv", {"--servers", servers}) == expected);
  EXPECT_EQ(model_files(model).size(), 4);
}

TEST_F(Resume, SequencesAndRunningStatisticsCarryOnExactlyToo) {
  for (const Words& tower :
       {Words{"--model", "gru", "--set", "sequence.key=colour", "--set", "sequence.window=7"},
        Words{"--model", "ladder"}}) {
    const Words job =
        Words{"--data", log, "--batch", "35", "--set", "data.limit=80000"} + tower + small_tower;
    train(job + Words{"--overwrite"});
    const std::string expected = predict(fresh);
    interrupt(job + Words{"--overwrite"});
    train(job + Words{"--resume"});
    EXPECT_TRUE(predict(fresh) == expected) << tower[1];
  }
}

TEST_F(Resume, SixteenBitsAndDroppedNonClicksCarryOnExactlyToo) {
  const Words job = long_job({"--set", "table.precision=fp16", "--set", "data.keep_negatives=0.5"});
  train(job);
  const std::string expected = predict(fresh);
  interrupt(job + Words{"--overwrite", "--servers", "3"}, SIGKILL);
  train(job + Words{"--resume"});
  EXPECT_TRUE(predict(fresh) == expected);
}

TEST_F(Resume, ATableAtItsBudgetCarriesOnWithFewerServersAndLessMemory) {
  interrupt(long_job(lean_table + Words{"--servers", "3"}), SIGKILL);
  expect_whole_but_evicted(
      train(long_job(lean_table + Words{"--resume", "--set", "table.memory=64KiB"})));
}

TEST_F(Resume, CountersPass2To32) {
  constexpr uint64_t kMany = uint64_t{1} << 32;
  interrupt(long_job({}));
  pb::Manifest manifest = read_manifest(model, kResumeName);
  manifest.mutable_trainer_state()->set_rows(kMany + manifest.trainer_state().rows());
  manifest.mutable_tower()->set_steps(static_cast<int64_t>(kMany) + manifest.tower().steps());
  write_manifest(model, manifest, kResumeName);
  const auto result = train(long_job({"--resume"}));
  EXPECT_EQ(result["rows"], kMany + kRows);
  EXPECT_EQ(read_manifest(model).tower().steps(), kMany + kRows / 32);
  EXPECT_NEAR(result["test"]["auc"], best_shop_auc(kRows, 5000), 0.003);
}

TEST_F(Resume, AFinishedJobIsLeftAsItIsUnlessItIsGivenMoreEpochs) {
  const Words job = Words{"--data", fresh, "--model", "deepfm"} + small_tower;
  train(job + Words{"--epochs", "2"});
  const std::string two_epochs = predict(fresh);
  train(job + Words{"--overwrite"});
  const auto finished = model_files(model);
  EXPECT_EQ(train(job + Words{"--resume"})["rows"], 5000);
  EXPECT_TRUE(model_files(model) == finished);
  EXPECT_EQ(train(job + Words{"--resume", "--epochs", "2"})["rows"], 10'000);
  EXPECT_TRUE(predict(fresh) == two_epochs);
}

TEST_F(Resume, AnUnfinishedJobIsNeitherUsedNorLostNorMixedWithAnother) {
  EXPECT_EQ(interrupt(long_job({})).exit_code, kExitSignalBase + SIGINT);
  const auto before = model_files(model);
  const auto refuse = [&](const Words& more, const std::string& text) {
    expect_refusal(run_clickmill(training(long_job(more))), text);
  };
  expect_refusal(run_clickmill({"predict", model, "--data", fresh}), "not finished");
  refuse({}, "add --resume");
  refuse({"--resume", "--set", "model.dim=5"}, R"(model.dim was "4" and is now "5")");
  refuse({"--resume", "--data", fresh}, "the training files are not the same");
  refuse({"--overwrite", "--label", "none"}, "no column is named");
  EXPECT_TRUE(model_files(model) == before);
}

TEST_F(Resume, ScoresOfOtherValidationRowsAreNotCarriedOver) {
  const Words job = {"--data", fresh, "--model", "lr", "--resume", "--valid"};
  train(job + Words{write("one.csv", shop_log(0, 100))});
  expect_refusal(run_clickmill(training(job + Words{write("other.csv", shop_log(100, 100))})),
                 "the validation rows are not the same");
}

TEST_F(Resume, SignalsToEveryProcessOrTwiceAtOnceStillSave) {
  for (const int signal : {SIGTERM, SIGHUP}) {
    Process job(Words{"env", "--default-signal"} +
                clickmill_command(training(long_job({"--overwrite"}))));
    save_midway(job);
    for (const Descendant& role : descendants_of(job.pid())) ::kill(role.pid, signal);
    ::kill(job.pid(), signal);
    ::kill(job.pid(), SIGINT);
    EXPECT_THAT(job.wait().err, HasSubstr("which is saved"));
  }
}

TEST_F(Resume, ACutAlteredOrMissingPieceIsNamed) {
  interrupt(long_job({"--servers", "2"}));
  const auto files = model_files(model);
  EXPECT_EQ(files.size(), 4);
  for (const auto& [name, bytes] : files) {
    const auto refuse = [&, file = name] {
      expect_refusal(run_clickmill(training(long_job({"--resume"}))), file);
    };
    std::string altered = bytes;
    for (size_t i = 0; i < 64; ++i) altered[altered.size() / 2 + i] ^= 1;
    for (const std::string& damaged : {altered, bytes.substr(0, bytes.size() - 1)}) {
      write_file(model / name, damaged);
      refuse();
    }
    fs::remove(model / name);
    if (name != kResumeName) refuse();
    write_file(model / name, bytes);
  }
  expect_whole(train(long_job({"--resume"})));
}

// A limit on the size of files fails a write as a full disk does, and needs no rights to mount one.
TEST_F(Resume, AFailedSaveLeavesTheLastCheckpointWhole) {
  interrupt(long_job({}));
  const auto before = model_files(model);
  const Finished run =
      Process(Words{"sh", "-c", R"(trap "" XFSZ; ulimit -f 4000; exec "$@")", "sh"} +
              clickmill_command(training(long_job({"--resume"}))))
          .wait();
  EXPECT_EQ(run.exit_code, kExitFailure);
  EXPECT_THAT(lines_of(run.err).back(), HasSubstr("table-0: File too large"));
  EXPECT_TRUE(model_files(model) == before);
}

TEST_F(Resume, AKillDuringASaveLeavesTheLastCheckpointWhole) {
  const auto staged = [&] {
    return std::ranges::count_if(fs::directory_iterator(model), [](const auto& entry) {
      return entry.path().filename().string().starts_with("draft-");
    });
  };
  {
    Process job(clickmill_command(training(long_job({"--set", "checkpoint.minutes=0.002"}))));
    job.wait_for_message("saved a checkpoint at");
    FolderWatch watch(model);
    watch.wait_for_new("draft-");
    for (const Descendant& role : descendants_of(job.pid())) ::kill(role.pid, SIGSTOP);
    ::kill(job.pid(), SIGKILL);
    job.wait();
  }
  EXPECT_GE(staged(), 1);
  expect_whole(train(long_job({"--resume"})));
  EXPECT_EQ(staged(), 0);
}

TEST_F(Resume, AKillWhileTheModelIsPublishedLosesNothing) {
  const Words job = {"--data", fresh, "--model", "lr", "--resume"};
  train(job);
  const std::string expected = predict(fresh);
  pb::Manifest last = read_manifest(model);
  last.set_checkpoint("draft" + last.checkpoint().substr(last.checkpoint().find('-')));
  for (const bool manifest_was_written : {true, false}) {
    write_manifest(model, last, kResumeName);
    if (!manifest_was_written) fs::remove(model / kManifestName);
    EXPECT_EQ(train(job)["rows"], 5000);
    EXPECT_TRUE(predict(fresh) == expected);
    EXPECT_EQ(model_files(model).size(), 4);
  }
}

}  // namespace
}  // namespace clickmill
