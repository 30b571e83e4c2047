#include "data/dataset/stretches.h"
#include "data/io/gzip.h"
#include "tests/data/reader.h"
#include "tests/support/table_forms.h"

namespace clickmill {
namespace {

using testing::HasSubstr;

class Stretches : public Reader {
 protected:
  using NumberedRows = std::map<uint64_t, std::string>;

  // About 1 MB that compresses to half, with blank lines, line breaks in cells, and one long row.
  static std::string long_text(Random& random) {
    std::string text = "\xef\xbb\xbflabel,id,note\r\n";
    for (int row = 0; row < 20'000; ++row) {
      text += fmt::format("{},{:x},", random.below(2), random.bits());
      for (int word = 0; row == 9000 && word < 20'000; ++word)
        text += fmt::format("{:x}", random.bits());
      text += row % 20 == 1 ? "\"a,\n\"\"b\"\"\n\"" : fmt::format("{:x}", random.bits());
      text += random.below(100) == 0 ? "\r\n\r\n" : "\r\n";
    }
    return text + "1,last,row";
  }

  static std::string in_pieces(std::string_view text, Random& random,
                               const std::function<std::string(std::string_view)>& compress) {
    std::string stored;
    for (size_t at = 0, length = 0; at < text.size(); at += length)
      stored += compress(text.substr(at, length = 1 + random.below(300'000)));
    return stored;
  }

  std::vector<pb::Layout> layouts_of(std::string_view stored) {
    settings.multiline = true;
    return {open(stored)[0].layout};
  }

  std::vector<pb::Chunk> chunks_of(std::vector<pb::Layout> layouts, uint64_t shortest) const {
    const ChunkOptions options{.rows = 1, .bytes_per_row = 1};
    if (shortest > 0) layouts = in_stretches(layouts, options, shortest, points);
    ChunkPlanner planner(layouts, shortest > 0 ? options : ChunkOptions());
    std::vector<pb::Chunk> chunks;
    while (std::optional<pb::Chunk> chunk = planner.next()) chunks.push_back(std::move(*chunk));
    return chunks;
  }

  // Each chunk has a reader of its own, as on many workers.
  static NumberedRows rows_in(std::span<const pb::Chunk> chunks) {
    NumberedRows rows;
    for (const pb::Chunk& chunk : chunks) {
      BlockReader reader;
      reader.read(chunk, [&](const pb::Layout& /*layout*/, Cells cells) {
        rows[reader.row_position()] += cells[1].to_string() + "|" + cells[2].to_string();
      });
    }
    return rows;
  }

  Path points = dir / "points";
};

TEST_F(Stretches, GiveEveryRowOnceWithItsNumberInAnyOrderAndWithAnyPointsLost) {
  Random random(1);
  const std::string text = long_text(random);
  const NumberedRows expected = rows_in(chunks_of(layouts_of(text), 0));
  ASSERT_EQ(expected.size(), 20'001);
  for (const std::string& stored :
       {text, gzip(text), in_pieces(text, random, gzip) + std::string(100'000, '\0'),
        in_pieces(text, random, zstd)}) {
    std::vector<pb::Chunk> chunks = chunks_of(layouts_of(stored), 30'000 + random.below(70'000));
    ASSERT_GT(chunks.size(), 4);
    EXPECT_TRUE(rows_in(chunks) == expected);
    random.shuffle(chunks);
    EXPECT_TRUE(rows_in(chunks) == expected);

    const Path file = chunks[0].layouts(0).restart_points();
    std::string damaged = read_file(file);
    for (size_t at = 20; at < damaged.size(); at += 2 << 16) ++damaged[at];
    write_file(file, damaged);
    EXPECT_TRUE(rows_in(chunks) == expected);
    remove_all(points);
    EXPECT_TRUE(rows_in(chunks) == expected);
  }
}

TEST_F(Stretches, AreReadWithoutTheBytesBeforeThem) {
  Random random(2);
  std::string stored = gzip(long_text(random));
  const std::vector<pb::Chunk> chunks = chunks_of(layouts_of(stored), 100'000);
  const NumberedRows expected = rows_in(std::span(chunks).last(1));
  ASSERT_FALSE(expected.empty());
  std::fill(stored.begin() + 10, stored.end() - 200'000, '?');
  write_file(dir / "log", stored);
  EXPECT_TRUE(rows_in(std::span(chunks).last(1)) == expected);
  EXPECT_EQ(status(points).permissions(), std::filesystem::perms::owner_all);
}

TEST_F(Stretches, NameTheLineOfABadRowAndNoticeDamage) {
  Random random(3);
  const std::string text = long_text(random);
  const auto refusal_in = [&](const std::string& stored) {
    return refusal_of([&] { rows_in(chunks_of(layouts_of(stored), 70'000)); });
  };
  EXPECT_THAT(refusal_in(gzip(text + "\n1,2,3,4\n")),
              HasSubstr(fmt::format("log:{}:4: the row has 4", line_ends_in(text) + 2)));
  std::string stored = gzip(text);
  EXPECT_THAT(refusal_in(stored.substr(0, stored.size() - 1000)), HasSubstr("cut short"));
  ++stored[stored.size() - 6];  // In the checksum of the whole text.
  EXPECT_THAT(refusal_in(stored), HasSubstr("damaged"));
}

// As for the last day of a log, where much is read for each row that is selected.
TEST_F(Stretches, StayShortHoweverFewRowsAreSelected) {
  const pb::Layout file = in_stretches(layouts_of("label,id\n1,a\n"),
                                       {.rows = 1024, .bytes_per_row = 1e6}, 1, points)[0];
  EXPECT_NEAR(static_cast<double>(file.stretch_bytes()), kMostTextInStretches, 1);
}

TEST_F(Stretches, AreForLargeFilesThatCanBeRestartedAndAreNotCut) {
  Random random(4);
  std::string text;
  while (text.size() < (12 << 20)) text += fmt::format("1,{:x},b\n", random.bits());
  const auto is_chosen = [&](std::string_view stored, bool large = true) {
    std::vector<pb::Layout> files = layouts_of(stored);
    if (large) files[0].set_stored_bytes(kSmallDataset + 1);
    const bool whole = stretch_limits(files).shortest.has_value();
    files[0].set_rows_end(1000);
    EXPECT_FALSE(stretch_limits(files).shortest);
    return whole;
  };
  EXPECT_TRUE(is_chosen(gzip(text)));
  EXPECT_FALSE(is_chosen(gzip(text), /*large=*/false));
  EXPECT_TRUE(is_chosen(in_pieces(text, random, zstd)));
  EXPECT_FALSE(is_chosen(zstd("label,id,note\n") + zstd(text)));
}

}  // namespace
}  // namespace clickmill
