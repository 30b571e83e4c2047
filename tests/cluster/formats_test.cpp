#include "store/manifest.h"
#include "tests/cluster/job.h"

namespace clickmill {
namespace {

class Formats : public Job {
 protected:
  void unpack(const char* archive) const {
    Process({"tar", "-C", dir.path(), "-xzf", Path(CLICKMILL_SOURCE) / "tests/fixtures" / archive})
        .wait()
        .output();
  }

  // The archive holds a dataset, a job on it that was interrupted in its second epoch, and the
  // first predictions of the same job unbroken.
  void expect_to_resume(const char* archive, const Words& settings) const {
    unpack(archive);
    const Path log = dir / "log.csv";
    const Finished run =
        run_clickmill(training(Words{"--data", log, "--valid", log, "--model", "deepfm", "--resume",
                                     "--set", "model.dim=2", "--set", "model.width=4", "--set",
                                     "model.depth=1", "--set", "compute.precision=fp32"} +
                               settings));
    EXPECT_THAT(run.err, testing::HasSubstr("% of epoch 2"));
    EXPECT_EQ(run.json()["epochs"], 2);
    const std::vector<double> expected = numbers_in(read_file(dir / "expected.txt"));
    std::vector<double> predictions = numbers_in(predict(log));
    predictions.resize(expected.size());
    EXPECT_THAT(predictions, testing::Pointwise(testing::DoubleNear(1e-3), expected));
  }

  // The archive holds a tiny model of each kind, the data that trained them, and what each
  // predicted when it was saved. It is never remade: a later format adds an archive of its own.
  void expect_to_predict_and_train_on(const char* archive) {
    unpack(archive);
    std::vector<Path> models;
    for (const auto& entry : std::filesystem::directory_iterator(dir.path())) {
      if (entry.is_directory()) models.push_back(entry);
    }
    EXPECT_EQ(models.size(), 19);
    for (const Path& saved : models) {
      model = saved;
      EXPECT_THAT(numbers_in(predict(dir / "log.csv")),
                  testing::Pointwise(testing::DoubleNear(1e-5),
                                     numbers_in(read_file(saved / "expected.txt"))))
          << saved;
      const Path settings = saved / read_manifest(saved).checkpoint() / "settings.toml";
      EXPECT_EQ(train({"--config", settings, "--data", dir / "log.csv", "--init-from", saved,
                       "--overwrite"})["rows"],
                480);
    }
  }
};

TEST_F(Formats, ACheckpointOfFormat1ResumesWithItsOwnSchema) {
  expect_to_resume("checkpoint-format-1.tar.gz", {});
}

TEST_F(Formats, ACheckpointOfFormat2Resumes) {
  expect_to_resume("checkpoint-format-2.tar.gz",
                   {"--set", "data.weight=w", "--set", "data.keep_negatives=0.8", "--set",
                    "table.expire_after=3"});
}

TEST_F(Formats, ACheckpointOfRelease050Resumes) {
  expect_to_resume("checkpoint-0.5.0.tar.gz",
                   {"--set", "data.weight=w", "--set", "data.hours=hour"});
}

TEST_F(Formats, EveryModelOfFormat1PredictsAsItDidAndTrainsOn) {
  expect_to_predict_and_train_on("models-format-1.tar.gz");
}

// Release 0.5.0 made these, with every kind of column.
TEST_F(Formats, EveryModelOfFormat2PredictsAsItDidAndTrainsOn) {
  expect_to_predict_and_train_on("models-format-2.tar.gz");
}

}  // namespace
}  // namespace clickmill
