#include "data/io/text_stream.h"
#include "tests/cluster/job.h"

namespace clickmill {
namespace {

using Commands = Job;

TEST_F(Commands, TheSettingsPageIsCurrent) {
  EXPECT_EQ(run_clickmill({"settings"}).output(), read_file(CLICKMILL_SOURCE "/docs/settings.md"))
      << "run: build/clickmill settings > docs/settings.md";
}

TEST_F(Commands, SynthIsRepeatableAndKeepsAnExistingFile) {
  const auto synth = [&](const char* name, const Words& more) {
    run_clickmill(Words{"synth", dir / name, "--rows", "20000"} + more).output();
    std::string text;
    pb::Layout layout;
    layout.set_full_path(dir / name);
    for (const auto stream = TextStream::open(layout); stream->read(text, 1 << 20);) {
    }
    return lines_of(text);
  };
  const auto click_rate = [](const Words& rows) {
    return static_cast<double>(
               std::ranges::count(rows, '1', [](const auto& row) { return row[0]; })) /
           20'000;
  };
  const Words rows = synth("a.tsv", {});
  EXPECT_EQ(rows.size(), 20'000);
  EXPECT_TRUE(synth("a.tsv.gz", {}) == rows);
  EXPECT_FALSE(synth("b.tsv", {"--seed", "2"}) == rows);
  EXPECT_NEAR(click_rate(rows), 0.26, 0.03);
  EXPECT_NEAR(click_rate(synth("c.tsv", {"--shape", "terabyte", "--world", "5"})), 0.03, 0.01);
  expect_refusal(run_clickmill({"synth", dir / "a.tsv", "--rows", "1"}), "--overwrite");
}

TEST_F(Commands, EveryExampleIsAValidJobThatWantsOnlyItsData) {
  int examples = 0;
  for (const auto& file : std::filesystem::directory_iterator(CLICKMILL_SOURCE "/examples")) {
    if (file.path().extension() != ".toml") continue;
    expect_refusal(run_clickmill(training({"--config", file.path()})), "clickmill: data/");
    ++examples;
  }
  EXPECT_GE(examples, 8);
}

}  // namespace
}  // namespace clickmill
