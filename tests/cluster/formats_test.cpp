#include "core/store/manifest.h"
#include "tests/cluster/job.h"

namespace clickmill {
namespace {

using Formats = Job;

// The archive holds a tiny model of each kind, the log that trained them, and what each predicted
// when it was saved. It is never remade: a later format adds an archive of its own.
TEST_F(Formats, EveryModelOfFormat1PredictsAsItDidAndTrainsOn) {
  const Path archive = Path(CLICKMILL_SOURCE) / "tests/data/models-format-1.tar.gz";
  Process({"tar", "-C", dir.path(), "-xzf", archive}).wait().output();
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

}  // namespace
}  // namespace clickmill
