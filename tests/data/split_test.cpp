#include "data/split/split.h"

#include <numeric>

#include "data/dataset/block_reader.h"
#include "data/dataset/chunk_planner.h"
#include "data/io/gzip.h"
#include "tests/support/files.h"

namespace clickmill {
namespace {

using Ids = std::vector<int>;

Ids ids_from(int first, int end) {
  Ids ids(end - first);
  std::iota(ids.begin(), ids.end(), first);
  return ids;
}

// 1,000 rows, 100 to a day, in a plain file and a gzip one.
class Splitting : public testing::TestWithParam<bool> {
 protected:
  Splitting() {
    std::string texts[2] = {"id,day\n", "id,day\r\n\r\n"};
    for (int id = 0; id < 1000; ++id) {
      texts[id < 850 ? 0 : 1] += fmt::format("{},2024-01-{:02}\n", id, 5 + id / 100);
    }
    data.train = {write_file(dir / "a", texts[0]), write_file(dir / "b", gzip(texts[1]))};
  }

  static Ids ids_of(const std::vector<DataFile>& files) {
    std::vector<pb::Layout> layouts;
    for (const DataFile& file : files) {
      layouts.emplace_back(file.layout)
          .set_streamed(GetParam() || file.layout.path().ends_with("b"));
    }
    ChunkPlanner planner(layouts, {.rows = 300, .bytes_per_row = 9, .seed = 1});
    Ids ids;
    BlockReader reader;
    while (const auto chunk = planner.next()) {
      reader.read(*chunk, [&](const pb::Layout& /*layout*/, Cells cells) {
        ids.push_back(std::stoi(cells[0].to_string()));
      });
    }
    std::ranges::sort(ids);
    return ids;
  }

  TempDir dir;
  DataSettings data;
};

TEST_P(Splitting, ByPositionWithinALimit) {
  data.limit = 900;
  const Split parts = open_and_split(data, {.by = SplitSettings::By::kPosition});
  EXPECT_EQ(ids_of(parts.train), ids_from(0, 720));
  EXPECT_EQ(ids_of(parts.valid), ids_from(720, 810));
  EXPECT_EQ(ids_of(parts.test), ids_from(810, 900));
}

TEST_P(Splitting, AtRandomEachRowGoesToOnePart) {
  const Split parts = open_and_split(data, {.valid = 0.1, .test = 0.2});
  Ids all;
  for (const auto& [part, share] :
       {std::pair{parts.train, 0.7}, {parts.valid, 0.1}, {parts.test, 0.2}}) {
    const Ids ids = ids_of(part);
    EXPECT_NEAR(static_cast<double>(ids.size()), 1000 * share, 50);
    all.insert(all.end(), ids.begin(), ids.end());
  }
  std::ranges::sort(all);
  EXPECT_EQ(all, ids_from(0, 1000));
  EXPECT_NE(ids_of(open_and_split(data, {.valid = 0.1, .test = 0.2, .seed = 2}).test),
            ids_of(parts.test));
  std::ranges::reverse(data.train);
  EXPECT_EQ(ids_of(open_and_split(data, {.valid = 0.1, .test = 0.2}).test), ids_of(parts.test));
}

TEST_P(Splitting, ByAColumnsValue) {
  const Split days = open_and_split(data, {.column = "day",
                                           .valid_from = "2024-01-11",
                                           .test_from = "2024-01-12",
                                           .until = "2024-01-14"});
  EXPECT_EQ(ids_of(days.train), ids_from(0, 600));
  EXPECT_EQ(ids_of(days.valid), ids_from(600, 700));
  EXPECT_EQ(ids_of(days.test), ids_from(700, 900));
  EXPECT_EQ(ids_of(open_and_split(data, {.column = "day", .test_from = "2024/1/9"}).train),
            ids_from(0, 400));

  const Split halves =
      open_and_split(data, {.column = "id", .valid_from = "95", .test_from = "95"});
  EXPECT_EQ(ids_of(halves.train), ids_from(0, 95));
  EXPECT_EQ(ids_of(halves.valid).size() + ids_of(halves.test).size(), 905);
  EXPECT_NEAR(static_cast<double>(ids_of(halves.test).size()), 452, 60);
}

TEST_P(Splitting, WhatMakesNoSenseIsRefused) {
  const auto refusal = [&](const SplitSettings& split) {
    return refusal_of([&] { ids_of(open_and_split(data, split).train); });
  };
  EXPECT_THAT(refusal({.valid = 0.5, .test = 0.5}), testing::HasSubstr("no rows to train on"));
  EXPECT_THAT(refusal({.column = "day"}), testing::HasSubstr("split.valid_from"));
  EXPECT_THAT(refusal({.column = "day", .test_from = "7"}),
              testing::HasSubstr("cannot be compared"));
  EXPECT_THAT(refusal({.column = "id", .valid_from = "100", .test_from = "99"}),
              testing::HasSubstr("comes before"));
  data.valid = data.train;
  EXPECT_THAT(refusal({.valid = 0.1}), testing::HasSubstr("data.valid"));
}

INSTANTIATE_TEST_SUITE_P(StreamedOrNot, Splitting, testing::Bool());

}  // namespace
}  // namespace clickmill
