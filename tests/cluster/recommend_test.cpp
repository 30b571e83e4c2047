#include "tests/cluster/job.h"

namespace clickmill {
namespace {

using testing::HasSubstr;

class Recommend : public Job, public testing::WithParamInterface<std::string> {};

TEST_P(Recommend, RanksAsPredictScoresEveryPair) {
  train({"--data", write("log.csv", shop_log(0, 3000)), "--model", GetParam(), "--set",
         "model.width=16"});
  const Words users = {"c1", "c4", "=1+1"};
  std::string items = "name,size\n";
  std::string pairs = "id,colour,size\n";
  constexpr int kItems = 400;  // So that a user's pairs span two batches.
  for (int item = 0; item < kItems; ++item) {
    items += fmt::format("\"item, {}\",{}\n", item, item * 37 % kItems / 50.0);
  }
  for (const std::string& user : users) {
    for (int item = 0; item < kItems; ++item) {
      pairs += fmt::format(",{},{}\n", user, item * 37 % kItems / 50.0);
    }
  }
  const std::vector<double> scores = numbers_in(predict(write("pairs.csv", pairs)));
  const Words command = {"recommend", model,
                         "--users",   write("users.csv", "colour\nc1\nc4\n=1+1\n"),
                         "--items",   write("items.csv", items),
                         "--top",     "3"};
  for (const bool lowest : {false, true}) {
    const Finished run = run_clickmill(command + (lowest ? Words{"--lowest"} : Words{}));
    EXPECT_THAT(run.err, HasSubstr("missing: id"));
    const Words lines = lines_of(run.output());
    ASSERT_EQ(lines.size(), 10);
    EXPECT_EQ(lines[0], "colour,rank,name,score");
    EXPECT_THAT(lines[7], testing::StartsWith("'=1+1,1,\"item, "));
    for (size_t i = 0; i < 9; ++i) {
      std::vector<double> own(&scores[i / 3 * kItems], &scores[i / 3 * kItems] + kItems);
      const std::string& line = lines[i + 1];
      const double score = std::stod(line.substr(line.rfind(',') + 1));
      EXPECT_NEAR(score, own[std::stoi(line.substr(line.find("item, ") + 6))], 1e-6);
      std::ranges::sort(own);
      EXPECT_NEAR(score, own[lowest ? i % 3 : kItems - 1 - i % 3], 1e-6);
    }
  }
  expect_refusal(run_clickmill({"recommend", model, "--users", write("who.csv", "who\nx\n"),
                                "--items", dir / "items.csv"}),
                 "who.csv:1:1");
}

INSTANTIATE_TEST_SUITE_P(Each, Recommend, testing::Values("sefm", "ladder"),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace clickmill
