#include <arrow/memory_pool.h>

#include "base/random.h"
#include "data/text/records.h"
#include "tests/parquet/reading.h"
#include "tests/parquet/tables.h"

namespace clickmill {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

struct Sample {
  NamedArrays columns;
  std::vector<Words> rows;
};

// An id, a word that is often null, and a list that is now and then longer than a batch.
Sample sample_of(int rows) {
  Random random(7);
  Sample sample;
  Words ids;
  Words words;
  Words lists;
  for (int row = 0; row < rows; ++row) {
    ids.push_back(std::to_string(row));
    words.push_back(random.below(3) == 0 ? "" : fmt::format("w{}", random.below(500)));
    std::vector<uint64_t> items(random.below(row % 1000 == 500 ? 3000 : 4));
    for (uint64_t& item : items) item = random.below(100);
    lists.push_back(fmt::format("[{}]", fmt::join(items, ",")));
    sample.rows.push_back({ids.back(), words.back(),
                           fmt::to_string(fmt::join(items, std::string(1, kItemSeparator)))});
  }
  const auto json = [](const Words& cells) { return fmt::format("[{}]", fmt::join(cells, ",")); };
  sample.columns = {{"id", array_of(arrow::int64(), json(ids))},
                    {"word", binary_array(words)},
                    {"list", array_of(arrow::list(arrow::int32()), json(lists))}};
  return sample;
}

class ParquetRows : public testing::Test {
 protected:
  TempDir dir;
  Path path = dir / "a.parquet";
};

TEST_F(ParquetRows, EveryCodecGivesTheSameRows) {
  using enum arrow::Compression::type;
  const Sample sample = sample_of(3000);
  for (const auto codec : {UNCOMPRESSED, SNAPPY, GZIP, BROTLI, ZSTD, LZ4, LZ4_HADOOP})
    EXPECT_EQ(rows_of(write_parquet(path, sample.columns, {.codec = codec})), sample.rows) << codec;
}

TEST_F(ParquetRows, EmptyRowGroupsArePassedOver) {
  const auto part = [](const char* json) {
    return NamedArrays{{"a", array_of(arrow::int32(), json)}};
  };
  write_parquet_parts(path, {part("[]"), part("[1, 2]"), part("[]"), part("[3]"), part("[]")});
  EXPECT_THAT(ParquetFile::open(path)->group_starts(), testing::ElementsAre(0, 0, 2, 2, 3, 3));
  EXPECT_EQ(rows_of(path), (std::vector<Words>{{"1"}, {"2"}, {"3"}}));

  const auto empty = ParquetFile::open(write_parquet(path, part("[]")));
  EXPECT_EQ(empty->columns().at(0).name, "a");
  EXPECT_EQ(empty->group_starts().back(), 0);
  EXPECT_TRUE(empty->next().empty());
}

TEST_F(ParquetRows, ASeekFindsWhatAPlainPassDoes) {
  const Sample sample = sample_of(20'000);
  const uint64_t end = sample.rows.size();
  Random random(11);
  for (int form = 0; form < 8; ++form) {
    ParquetOptions options{.group_rows = 7000, .page_bytes = form & 1 ? 300 : 30'000};
    options.pages_v2 = (form & 2) != 0;
    if (form & 4) options.encoding = parquet::Encoding::PLAIN;
    ASSERT_EQ(rows_of(write_parquet(path, sample.columns, options)), sample.rows) << form;

    const auto file = ParquetFile::open(path);
    ASSERT_THAT(file->group_starts(), testing::ElementsAre(0, 7000, 14'000, end));
    uint64_t row = 0;
    for (int turn = 0; turn < 400; ++turn) {
      // Anywhere, to the start of a page, a little further on, or nowhere.
      const std::array choices = {random.below(end), random.below(end / 100) * 100,
                                  row + random.below(1500), row + random.below(3)};
      row = choices[random.below(choices.size())];
      std::vector<bool> wanted;
      while (wanted.size() < 3) wanted.push_back(random.below(5) > 0);
      file->seek(row, wanted);
      for (uint64_t left = random.below(turn % 8 == 0 ? 1500 : 4); left > 0; --left, ++row) {
        Words expected = row < end ? sample.rows[row] : Words{};
        for (size_t i = 0; i < expected.size(); ++i) {
          if (!wanted[i]) expected[i].clear();
        }
        ASSERT_EQ(next_row(*file), expected) << "form " << form << ", row " << row;
      }
    }
  }
}

TEST_F(ParquetRows, ADamagedPageIsRefusedOnlyByThoseWhoNeedIt) {
  const Sample sample = sample_of(5000);
  write_parquet(path, sample.columns,
                {.page_bytes = 500,
                 .codec = arrow::Compression::UNCOMPRESSED,
                 .encoding = parquet::Encoding::PLAIN});
  std::string bytes = read_file(path);
  const std::array<int64_t, 2> ids = {1234, 1235};
  bytes.at(bytes.find({reinterpret_cast<const char*>(ids.data()), sizeof ids})) ^= 1;
  const auto file = ParquetFile::open(write_file(path, bytes));

  file->seek(1234, {true, true, true});
  EXPECT_THAT([&] { file->next(); }, ThrowsMessage<CellError>(HasSubstr("checksum")));
  file->seek(1234, {false, true, false});
  EXPECT_EQ(next_row(*file), (Words{"", sample.rows[1234][1], ""}));
  file->seek(4000, {true, true, true});
  EXPECT_EQ(next_row(*file), sample.rows[4000]);
}

TEST_F(ParquetRows, AFileThatIsCutOrMissingIsRefused) {
  const std::string bytes = read_file(write_parquet(path, sample_of(300).columns));
  for (const size_t length : {size_t{0}, size_t{4}, bytes.size() / 2, bytes.size() - 1}) {
    EXPECT_THAT([&] { rows_of(write_file(path, bytes.substr(0, length))); },
                ThrowsMessage<CellError>(HasSubstr("cannot read this Parquet file")));
  }
  EXPECT_THROW(rows_of(dir / "missing.parquet"), CellError);
}

// Headers and the footer have no checksum, so some changes there pass, and may change cells.
TEST_F(ParquetRows, AnyChangedByteIsRefusedOrLeavesEveryRow) {
  const Sample sample = sample_of(40);
  const std::string bytes = read_file(write_parquet(path, sample.columns));
  Random random(3);
  size_t refused = 0;
  for (size_t at = 0; at < bytes.size(); ++at) {
    std::string damaged = bytes;
    damaged[at] = static_cast<char>(damaged[at] ^ 1 << random.below(8));
    try {
      EXPECT_EQ(rows_of(write_file(path, damaged)).size(), sample.rows.size()) << at;
    } catch (const CellError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, bytes.size() / 3);
}

TEST_F(ParquetRows, AListThatIsTooLongIsRefusedWithItsColumn) {
  const Words items(20, '"' + std::string(1 << 20, 'x') + '"');
  const std::string json = fmt::format("[[{}]]", fmt::join(items, ","));
  write_parquet(path, {{"a", binary_array({"1"})}, {"b", array_of(list(arrow::utf8()), json)}});
  EXPECT_THAT([&] { rows_of(path); },
              testing::Throws<CellError>(testing::AllOf(
                  testing::Property(&CellError::column, 1),
                  testing::Property(&CellError::what, HasSubstr("longer than 16 MiB")))));
}

TEST_F(ParquetRows, MemoryFollowsAPageAndNotARowGroup) {
  const Array cells = binary_array(Words(100'000, std::string(100, 'x')));
  write_parquet(path, {{"a", cells}},
                {.page_bytes = 1 << 16,
                 .codec = arrow::Compression::UNCOMPRESSED,
                 .encoding = parquet::Encoding::PLAIN});
  ASSERT_GT(file_size(path), 10'000'000);
  const auto held = [] { return arrow::system_memory_pool()->bytes_allocated(); };
  const int64_t before = held();
  const auto file = ParquetFile::open(path);
  int64_t most = 0;
  while (!file->next().empty()) most = std::max(most, held() - before);
  EXPECT_GT(most, 0);
  EXPECT_LT(most, 500'000);
}

}  // namespace
}  // namespace clickmill
