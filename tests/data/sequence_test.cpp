#include "data/batch/batch.h"
#include "data/batch/key_deduplicator.h"
#include "data/cells/timestamp.h"
#include "data/schema/inference.h"
#include "data/sequence/sorted_dataset.h"
#include "data/sequence/sorter.h"
#include "tests/support/files.h"
#include "tests/support/signatures.h"

namespace clickmill {
namespace {

using Windows = std::vector<std::vector<uint64_t>>;  // Of row numbers.

class Sequences : public testing::Test {
 protected:
  Rows sorted(const Words& texts, const SequenceSettings& sequences, size_t memory = 1 << 20) {
    DataSettings data{.lists = {{"tags", ";"}}};
    for (const std::string& text : texts) {
      data.train.push_back(
          write_file(dir / std::to_string(data.train.size()), "label,user,time,tags\n" + text));
    }
    const std::vector<DataFile> files = open_data_files(data.train, data);
    signature = infer_schema(files, data, {.sequences = sequences, .unlabelled = true}).signature;
    const SortedDataset log(bind_columns(files, signature, false), signature, dir.path(), memory);
    Rows rows;
    RowParser(signature).parse(*log.chunks({.rows = 1 << 20})(), rows);
    return rows;
  }

  static Windows windows_of(const Rows& rows) {
    Windows windows;
    for (size_t i = 0; i < rows.windows(); ++i) {
      windows.emplace_back(rows.origins.data() + rows.window_start(i),
                           rows.origins.data() + rows.window_start(i + 1));
    }
    std::ranges::sort(windows);
    return windows;
  }

  TempDir dir;
  pb::ModelSignature signature;
};

TEST_F(Sequences, AKeysRowsComeFromAllFilesInTimeOrderWithThePreviousLabel) {
  const Rows rows = sorted({"1,7,30,a;b\n0,bob,1,\n0,7,-2,c\n", "1,7.0,9,a\n,7,30,b\n0,7,100,c\n"},
                           {{"user"}, "time", 3});
  EXPECT_EQ(windows_of(rows), (Windows{{1}, {2, 3, 0}, {4, 5}}));
  const std::vector<float> previous = {1, kNoLabel, kNoLabel, 0, 1, kNoLabel};
  for (size_t i = 0; i < rows.size(); ++i) {
    EXPECT_EQ(rows.keys[4 * i + 3],
              previous_label_key(signature_with(std::vector(4, &kCategoryKind)).features(3),
                                 previous[rows.origins[i]]))
        << rows.origins[i];
    EXPECT_EQ(rows.list(rows.keys[4 * i + 2]).size(), rows.origins[i] == 0 ? 2 : 1);
  }
}

TEST_F(Sequences, TimesAreLongNumbersOrDatesAndNothingAmbiguous) {
  const SequenceSettings by_time{{}, "time", 9};
  EXPECT_EQ(windows_of(sorted({"0,a,1700000000000000002,\n0,a,1700000000000000001,\n0,a,5.5,\n"},
                              by_time)),
            (Windows{{2, 1, 0}}));
  EXPECT_EQ(windows_of(sorted({"0,a,2017-05-06T10:00:00,\n0,a,2017-5-6 9:00,\n0,a,2017-05-06,\n"},
                              by_time)),
            (Windows{{2, 1, 0}}));
  EXPECT_THAT(refusal_of([&] { sorted({"0,a,13/02/2024,\n"}, by_time); }),
              testing::HasSubstr("0:2:3: the time is"));
  EXPECT_THAT(refusal_of([&] { sorted({"0,a,1,\n"}, {{"label"}}); }),
              testing::HasSubstr("the label cannot"));
}

TEST_F(Sequences, ALogLargerThanMemoryGivesTheSameWindowsAndLeavesNoFile) {
  Random random(1);
  std::string text;
  for (int i = 0; i < 3000; ++i) {
    text += fmt::format("{},u{},{},t\n", i % 2, random.below(40), random.below(500));
  }
  const SequenceSettings settings{{"user"}, "time", 20};
  const Rows spilled = sorted({text}, settings, 5000);
  EXPECT_EQ(windows_of(spilled), windows_of(sorted({text}, settings)));
  EXPECT_EQ(spilled.size(), 3000);
  EXPECT_EQ(files_in(dir.path()).size(), 1);
}

TEST_F(Sequences, ShortWindowsShareALaneAndNoneIsCut) {
  Rows rows =
      sorted({"1,a,0,\n1,a,0,\n1,a,0,\n1,a,0,\n1,a,0,\n1,a,0,\n1,a,0,\n,a,0,\n"}, {{}, "", 3});
  rows.window_starts = {0, 2, 4, 6, 7};
  Batcher batcher(signature, 6);
  for (const size_t window : {0, 1, 4}) EXPECT_TRUE(batcher.add(rows, window));
  EXPECT_FALSE(batcher.add(rows, 2));
  Batch batch;
  batcher.hand_over(batch);
  KeyDeduplicator(signature).deduplicate(batch);
  EXPECT_THAT(batch.origins, testing::ElementsAre(0, 1, 7, 2, 3, testing::_));
  EXPECT_THAT(batch.continues, testing::ElementsAre(0, 1, 0, 0, 1, 0));
  EXPECT_THAT(batch.mask, testing::ElementsAre(1, 1, 1, 1, 1, 0));
  EXPECT_THAT(batch.weights, testing::ElementsAre(1, 1, 0, 1, 1, 0));
}

TEST(Timestamp, EverySpellingOfATimeIsTheSameAndWhatIsAmbiguousIsNone) {
  const Timestamp expected{true, 1704114000};
  for (const char* cell : {"2024-01-01 13:00", "2024/1/1 1:00:00 PM", "2024-01-01T13:00:00.000Z",
                           "2024-01-01 18:30:00+5:30", "2024-01-01T08:00:00-0500",
                           "2024-01-01 13:00:00 UTC", "2024-01-01 14:00+01"}) {
    EXPECT_TRUE(parse_timestamp(cell) == expected) << cell;
  }
  EXPECT_TRUE(parse_timestamp("2024-01-01 12:30 am") < parse_timestamp("2024-01-01 1:00 am"));
  EXPECT_TRUE(parse_timestamp("2024-01-01 1:00:00.25") < parse_timestamp("2024-01-01 1:00:00.5"));
  for (const char* cell : {"01/02/2024", "2024-02-30", "2024-01-01 13:00 CET", "Monday", ""}) {
    EXPECT_FALSE(parse_timestamp(cell)) << cell;
  }
}

}  // namespace
}  // namespace clickmill
