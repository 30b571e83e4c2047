#include <cstdlib>

#include <absl/strings/str_split.h>

#include "base/hash.h"
#include "store/manifest.h"
#include "tests/cluster/job.h"
#include "tests/parquet/tables.h"
#include "tests/support/table_forms.h"

namespace clickmill {
namespace {

using testing::HasSubstr;

// With a type for each column, as Spark or pandas would save it.
NamedArrays typed(const TextTable& table, size_t first, size_t end) {
  const auto cells = [&](size_t column) {
    Words own;
    for (size_t row = first; row < end; ++row) own.push_back(table[row][column]);
    return own;
  };
  const auto as = [&](size_t column, const std::shared_ptr<arrow::DataType>& type, auto format) {
    Words values = cells(column);
    for (std::string& value : values) value = value.empty() ? "null" : format(value);
    return array_of(type, fmt::format("[{}]", fmt::join(values, ",")));
  };
  const auto bare = [](const std::string& cell) { return cell; };
  const auto text = [](const std::string& cell) { return '"' + cell + '"'; };
  const auto items = [](const std::string& cell) {
    return fmt::format(R"(["{}"])", fmt::join(Words(absl::StrSplit(cell, '|')), R"(",")"));
  };
  return {{"Time", as(5, arrow::timestamp(arrow::TimeUnit::MICRO), text)},
          {"label", as(0, arrow::int8(), bare)},
          {"id", binary_array(cells(1))},
          {"price", as(2, arrow::float32(), bare)},
          {"note", binary_array(cells(3))},
          {"tags", as(4, arrow::list(arrow::utf8()), items)},
          {"member", as(6, arrow::boolean(), bare)}};
}

class ParquetJob : public Job {
 protected:
  Random random{5};
  TextTable table = random_table(3000, random);
  Path text = write("log.tsv", clean_form(table));
  Words tower = Words{"--model", "deepfm", "--overwrite"} + small_tower;
};

TEST_F(ParquetJob, TypedColumnsInNestedFoldersGiveTheKeysAndTheModelOfText) {
  train(Words{"--data", text} + tower);
  const std::string expected = predict(text);
  for (const size_t day : {0, 1, 2}) {
    const Path folder = dir / fmt::format("log/dt=2024-01-0{}", day + 1);
    create_directories(folder);
    write_parquet(folder / "part-0.parquet", typed(table, 1 + 1000 * day, 1001 + 1000 * day),
                  {.group_rows = 300});
    write_file(folder / "_SUCCESS", "");
  }
  for (const char* workers : {"1", "3"})
    EXPECT_TRUE(predict(dir / "log", {"--workers", workers}) == expected);
  const auto by_day = train(Words{"--data", dir / "log", "--set", "split.column=dt", "--set",
                                  "split.test_from=2024-01-03"} +
                            tower);
  EXPECT_EQ(by_day["rows"], 2000);
  EXPECT_EQ(by_day["test"]["rows"], 1000);
  expect_refusal(run_clickmill({"predict", model, "--data", text}),
                 "give its separator in data.lists");
  EXPECT_TRUE(predict(text, {"--set", "data.lists.tags=|"}) == predict(dir / "log"));

  NamedArrays columns = typed(table, 1, table.size());
  std::rotate(columns.begin(), columns.begin() + 1, columns.end() - 1);
  train(Words{"--data", write_parquet(dir / "log.parquet", columns)} + tower);
  EXPECT_TRUE(predict(dir / "log.parquet") == expected);
}

TEST_F(ParquetJob, IsCutByPositionAsTextIs) {
  NamedArrays columns = typed(table, 1, table.size());
  std::rotate(columns.begin(), columns.begin() + 1, columns.end() - 1);
  const Path log = write_parquet(dir / "log.parquet", columns, {.group_rows = 700});
  const Words cut = tower + Words{"--set", "split.by=position", "--set", "data.limit=2500"};
  const auto of_text = train(Words{"--data", text} + cut)["test"];
  EXPECT_EQ(of_text["rows"], 250);
  const auto of_parquet = train(Words{"--data", log} + cut)["test"];
  for (const char* key : {"rows", "auc", "logloss"}) EXPECT_EQ(of_parquet[key], of_text[key]);
}

TEST_F(ParquetJob, ResumesThoughAnOlderFormatEstimatedItsRowsOtherwise) {
  const Words job = {"--data", write_parquet(dir / "log.parquet", typed(table, 1, table.size())),
                     "--model", "lr"};
  const auto resume_with_estimate = [&](int rows) {
    train(job + Words{"--overwrite"});
    pb::Manifest manifest = read_manifest(model);
    manifest.clear_training_files();
    manifest.set_data_fingerprint(manifest.data_fingerprint() - hash_of(3000) + hash_of(rows));
    write_manifest(model, manifest);
    return run_clickmill(training(job + Words{"--resume", "--epochs", "2"}));
  };
  EXPECT_THAT(resume_with_estimate(3010).err, HasSubstr("carrying on from the end of epoch 1"));
  expect_refusal(resume_with_estimate(3300), "the training files are not the same");
}

TEST_F(ParquetJob, ALargeFileIsSplitByRowGroupAndEachRowIsReadOnce) {
  constexpr int kRows = 70'000;
  Words labels;
  Words ids;
  Words padding;
  for (int row = 0; row < kRows; ++row) {
    labels.emplace_back(row == 54'320 ? "2" : row % 3 == 0 ? "1" : "0");
    ids.push_back(std::to_string(row % 1000));
    padding.emplace_back(1000, 'x');
  }
  const Path log = write_parquet(dir / "log.parquet",
                                 {{"label", binary_array(labels)},
                                  {"id", binary_array(ids)},
                                  {"padding", binary_array(padding)}},
                                 {.group_rows = 40'000,
                                  .codec = arrow::Compression::UNCOMPRESSED,
                                  .encoding = parquet::Encoding::PLAIN});
  ASSERT_GT(file_size(log), 64 << 20);
  const Words job = {"--data",     log, "--model", "lr",
                     "--workers",  "3", "--set",   "data.ignore=padding",
                     "--overwrite"};
  EXPECT_THAT(run_clickmill(training(job)).err, HasSubstr("log.parquet:54321:1: label is \"2\""));
  const auto result =
      train(job + Words{"--set", "data.max_bad_rows=1", "--set", "split.test=0.25"});
  EXPECT_EQ(result["rows"].get<int>() + result["test"]["rows"].get<int>(), kRows - 1);
  EXPECT_TRUE(predict(log, {"--workers", "3"}) ==
              predict(write("ids.csv", fmt::format("id\n{}\n", fmt::join(ids, "\n")))));
  EXPECT_EQ(train(job + Words{"--set", "data.limit=1234"})["rows"], 1234);
}

TEST_F(ParquetJob, ACutFileIsRefused) {
  const std::string whole = read_file(write_parquet(dir / "whole", typed(table, 1, 100)));
  expect_refusal(
      run_clickmill(training(
          Words{"--data", write("cut.parquet", whole.substr(0, whole.size() - 9))} + tower)),
      "cut.parquet:1:1: ");
}

TEST_F(ParquetJob, SparksCriteoFileTrainsWithNoFlags) {
  const char* data = std::getenv("CLICKMILL_DATA");
  if (data == nullptr || *data == '\0') GTEST_SKIP() << "CLICKMILL_DATA is unset";
  const Finished run = run_clickmill(
      training(Words{"--data", Path(data) / "forms/criteo_spark_strings.parquet"} + tower));
  EXPECT_EQ(run.json()["rows"], 1648);
  EXPECT_THAT(run.err, HasSubstr("numbers: I1 I2 I3"));
}

}  // namespace
}  // namespace clickmill
