#include <fcntl.h>
#include <unistd.h>

#include "base/os/find_files.h"
#include "data/io/gzip.h"
#include "tests/data/reader.h"
#include "tests/support/logs.h"
#include "tests/support/table_forms.h"

namespace clickmill {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Forms = Reader;

TEST_F(Forms, RandomTablesInRandomFormsCutAnywhereGiveEachRowOnce) {
  for (uint64_t trial = 0; trial < 300; ++trial) {
    Random random(hash_of(trial));
    const TextTable table = random_table(60 + random.below(100), random);
    const pb::ModelSignature signature = signature_of(clean_form(table));
    const KeyTable expected = read(clean_form(table), signature);
    ASSERT_EQ(expected.size(), table.size() - 1);

    const SavedForm form = save_in_random_form(table, dir.path(), random);
    SCOPED_TRACE(fmt::format("trial {}\n{}", trial, form.description));
    const std::vector<DataFile> files =
        open_data_files(form.paths, form.has_header ? settings : DataSettings{.names = table[0]});
    ASSERT_TRUE(std::ranges::all_of(files, [&](const DataFile& file) {
      return file.has_header == form.has_header && file.layout.columns() == 7;
    }));
    std::vector<pb::Layout> layouts = bind_columns(files, signature, true);
    for (size_t i = 0; i < files.size(); ++i)
      layouts[i].set_streamed(!files[i].compression.empty() || random.below(3) == 0);
    ChunkOptions options{.rows = static_cast<int64_t>(1 + random.below(200)),
                         .bytes_per_row = static_cast<double>(1 + random.below(100)),
                         .pool_bytes = random.below(2000)};
    ASSERT_EQ(read_rows(layouts, signature, options), expected);
    options.seed = trial;
    ASSERT_THAT(read_rows(layouts, signature, options),
                testing::UnorderedElementsAreArray(expected));

    // The file format does not change the inferred kinds, either.
    const auto kinds = [](const pb::ModelSignature& of) {
      std::multiset<std::string> found;
      for (const pb::Feature& feature : of.features()) found.insert(feature.kind());
      return found;
    };
    ASSERT_EQ(kinds(infer_schema(files, settings).signature), kinds(signature));
  }
}

TEST_F(Forms, TitlesArePassedOverAndCounted) {
  const std::string clean = "click,site,price\n1,a,1.5\n0,b,2.5\n";
  const pb::ModelSignature signature = signature_of(clean);
  const KeyTable expected = read(clean, signature);
  for (const auto& [title, lines] :
       std::vector<std::pair<std::string, int>>{{"Click log for January 2024\n", 1},
                                                {"Clicks, January\n\n", 1},
                                                {"Report,,\nRows:,2,\n,,\n", 3},
                                                {"sep=,\n", 1},
                                                {"\"An export, \"\"final\"\"\"\n", 1}}) {
    EXPECT_EQ(read(title + clean, signature), expected) << title;
    EXPECT_EQ(infer_schema(open(title + clean), settings).titles, lines) << title;
  }
  EXPECT_THAT(refusal("Title\n\n" + clean + "2,c,1\n"), HasSubstr("log:6:1: label is \"2\""));
  const std::string criteo = synthetic_rows(20, 1);
  EXPECT_EQ(read("Day 1\n" + criteo, signature_of(criteo)), read(criteo, signature_of(criteo)));
}

TEST_F(Forms, AHeaderThatIsTooShortIsNoTitle) {
  EXPECT_THAT(
      refusal("click,price\n1,3,5\n0,2,25\n"),
      HasSubstr("log:2:3: the row has 3 cells, but the file has 2 columns; a decimal comma"));
}

TEST_F(Forms, AFileWithoutAHeaderHasNumberedOrGivenNames) {
  const std::string rows = "a,1,2.5\nb,0,3.5\nb,0,1\n";
  const pb::ModelSignature signature = signature_of(rows);
  EXPECT_EQ(label_name(signature), "column2");
  EXPECT_EQ(read(rows, signature).size(), 3);
  EXPECT_THAT(refusal("0,1,a\n1,0,b\n"),
              HasSubstr("log:1:1: this line is no header; say with --label"));

  const pb::ModelSignature named = signature_of("site,click,price\n" + rows);
  EXPECT_THAT(refusal_of([&] { read(rows, named); }), HasSubstr("set data.header=false"));
  settings.header = false;
  KeyTable expected = read(rows, named);
  EXPECT_EQ(expected, read(rows, signature));
  for (auto& row : expected) row[0] = 0;
  EXPECT_EQ(read_rows(bind_columns(open("a,2.5\nb,3.5\nb,1\n"), named, false), named, {}),
            expected);
  EXPECT_THAT(refusal_of([&] { read("a,1,5,3\n", named); }),
              HasSubstr("has 4 cells where the training log has 3"));

  settings.names = {"site", "click", "price"};
  settings.header.reset();
  EXPECT_EQ(signature_of(rows).features(1).name(), "price");
  settings.names.pop_back();
  EXPECT_THAT(refusal(rows), HasSubstr("the file has 3 columns, and data.names has 2"));
}

TEST_F(Forms, ADecimalCommaIsReadWhereItCanBeNothingElse) {
  const std::string clean = "click,price\n1,3.5\n0,1694.87\n0,1.234\n";
  const pb::ModelSignature signature = signature_of(clean);
  const KeyTable expected = read(clean, signature);
  EXPECT_EQ(read("click;price\n1;3,5\n0;1.694,87\n0;1,234\n", signature), expected);
  const std::string tabs = "click\tprice\n1\t3,5\n0\t1694,87\n0\t1,234\n";
  for (const std::string& ambiguous :
       {tabs, std::string("click;price\n1;1,234\n"), std::string("click,price\n1,\"3,5\"\n"),
        std::string("click;price\n1;3,5\n0;1.234\n")})
    EXPECT_THAT(refusal(ambiguous),
                testing::ContainsRegex("log:2:2: price is .*data.decimal=comma"));
  settings.decimal = DataSettings::Decimal::kComma;
  EXPECT_EQ(read(tabs, signature), expected);
  EXPECT_THAT(refusal("click;price\n1;3,5\n0;1.234\n"),
              HasSubstr("log:3:2: \"1.234\" has a point"));
}

TEST_F(Forms, AModelKnowsItsDecimalMarkAndANameKeepsItsComma) {
  settings.categories = {"size"};
  const pb::ModelSignature signature = signature_of("click;price;size\n1;3,5;4,5\n0;1234;40,0\n");
  EXPECT_EQ(read("click;price;size\n1;3,5;4,5\n0;1234;40,0\n", signature),
            read("click\tprice\tsize\n1\t3.5\t4,5\n0\t1234\t40\n", signature));
  EXPECT_THAT(refusal_of([&] { read("click;price;size\n0;1.234;40\n", signature); }),
              HasSubstr("has a point"));
}

TEST_F(Forms, TheHeadersOfOtherToolsAreKnown) {
  const pb::ModelSignature signature = signature_of("click,2023,site\n1,5,a\n0,6,b\n0,7,b\n");
  const KeyTable expected = read("click,2023,site\n1,5,a\n0,6,b\n0,7,b\n", signature);
  for (const char* form :
       {"\"click\" \"2023\" \"site\"\n\"1\" 1 5 \"a\"\n\"2\" 0 6 \"b\"\n\"3\" 0 7 \"b\"\n",
        "click\0012023\001site\n1\0015\001a\n0\0016\001b\n0\0017\001b\n"})
    EXPECT_EQ(read(form, signature), expected) << form;
  EXPECT_TRUE(open("2023,site\n5,a\n", signature)[0].has_header);
  EXPECT_TRUE(open(",0,1,2\n0,1,5,7\n")[0].has_header);
  EXPECT_THAT(open("site\nToy Story\nThe Matrix\n", signature)[0].columns(), ElementsAre("site"));
  EXPECT_THAT(open("# a, b, c\nclick,x,y\n1,2,3\n")[0].columns(), ElementsAre("click", "x", "y"));
  EXPECT_EQ(open("Day 1\n1,a,5\n0,b,6\n0,b,6\n")[0].titles, 1);
}

TEST_F(Forms, AListMayBeInBrackets) {
  const std::string clean = "click\ttags\n1\tab|New York\n0\t\n0\t7|8\n";
  const pb::ModelSignature signature = signature_of(clean);
  for (const std::string form : {"click\ttags\n1\t['ab', 'New York']\n0\t[]\n0\t[7, 8]\n",
                                 "click\ttags\n1\t['ab' 'New York']\n0\t[]\n0\t[7 8]\n",
                                 "click\ttags\n1\t{ab,\"New York\"}\n0\t{}\n0\t{7,8}\n"}) {
    EXPECT_EQ(read(form, signature), read(clean, signature)) << form;
    EXPECT_EQ(read(form, signature_of(form)), read(clean, signature)) << form;
  }
}

TEST_F(Forms, AListIsNotTakenForDecimalsInAFileThatHasThem) {
  settings.lists = {{"tags", ","}};
  const std::string clean = "click\tprice\ttags\n1\t3.5\t1,2\n0\t2.5\t2\n";
  const pb::ModelSignature signature = signature_of(clean);
  EXPECT_EQ(read("click;price;tags\n1;3,5;1,2\n0;2,5;2\n", signature), read(clean, signature));
}

TEST_F(Forms, WhatIsCutOrIsNoTableIsRefusedWithItsLine) {
  const std::string text = shop_log(0, 40'000);
  for (const std::string& whole : {gzip(text), zstd(text)}) {
    EXPECT_THAT(refusal(whole.substr(0, whole.size() - 100)),
                testing::ContainsRegex("log:3[0-9]{4}:1: the .* data is cut short"));
    EXPECT_THAT(refusal(whole.substr(0, 12)), HasSubstr("log:1:1: the "));
    EXPECT_THAT(refusal(whole + "rubbish at the end"),
                testing::ContainsRegex("log:[0-9]+:1: the .* data"));
  }
  EXPECT_THAT(refusal(std::string("l\0a\0,\0b\0\n\0", 10)),
              HasSubstr("log:1:1: this is not text, or is UTF-16"));
  EXPECT_THAT(refusal("[{\"label\": 1}]\n"), HasSubstr("log:1:1: this is one JSON"));
  EXPECT_THAT(refusal(std::string("PAR1\x15\x04PAR1")), HasSubstr("Parquet"));
}

TEST_F(Forms, FilesWithDifferentColumnsAreRefused) {
  const auto second = [&](std::string_view text) {
    settings.train = {write_file(dir / "a", "click,x,y\n1,a,b\n"), write_file(dir / "b", text)};
    return refusal_of([&] { infer_schema(open_data_files(settings.train, settings), settings); });
  };
  EXPECT_EQ(second("Y,click,x\nb,0,a\n"), "accepted");
  EXPECT_THAT(second("0,a,b\n"), HasSubstr("b:1:1: this line is no header"));
  EXPECT_THAT(second("click,x\n1,a\n"), HasSubstr("b:1:1: no column is named \"y\""));
  EXPECT_THAT(second("click,x,y,z\n1,a,b,c\n"), HasSubstr("b:1:4: column \"z\" is not in"));
}

TEST_F(Forms, LimitsAreReachedAndNotPassed) {
  const auto wide = [](size_t columns) {
    std::string text = "click";
    for (size_t i = 1; i < columns; ++i) text += fmt::format(",c{}", i);
    return text + "\n1" + std::string(columns - 1, ',') + "\n";
  };
  EXPECT_EQ(refusal(wide(kMostColumns)), "accepted");
  EXPECT_THAT(refusal(wide(kMostColumns + 1)),
              HasSubstr("log:1:10001: the line has over 10,000 columns"));
  EXPECT_THAT(refusal("click,a\n1,x\n1" + std::string(1 << 20, ',') + "\n"),
              HasSubstr("log:3:10001:"));
  std::string items = "x";
  for (size_t i = 1; i < kListKind.max_length; ++i) items += "|x";
  EXPECT_EQ(refusal("click,a\n1," + items + "\n"), "accepted");
  EXPECT_THAT(refusal("click,a\n1," + items + "|x\n"),
              testing::ContainsRegex("log:2:2: .* at most 100,000 items"));
}

TEST_F(Forms, AFolderGivesItsDataFilesAndItsNameAColumn) {
  for (const char* folder :
       {"log/dt=2024-01-07/site=a%2Fb", "log/dt=2024-01-08/site=__HIVE_DEFAULT_PARTITION__",
        "log/_temporary", "empty"})
    create_directories(dir / folder);
  const Path first = write_file(dir / "log/dt=2024-01-07/site=a%2Fb/part", "click,x\n1,a\n");
  const Path second =
      write_file(dir / "log/dt=2024-01-08/site=__HIVE_DEFAULT_PARTITION__/part", "click,x\n0,b\n");
  for (const char* other : {"log/_SUCCESS", "log/.part.crc", "log/_temporary/part"})
    write_file(dir / other, "?");
  create_directory_symlink(dir / "log", dir / "log/again");
  EXPECT_THAT(find_files({dir / "log"}), ElementsAre(first, second));
  EXPECT_THAT(refusal_of([&] { find_files({dir / "empty"}); }), HasSubstr("no files"));

  const auto files = open_data_files({dir / "log"}, settings);
  EXPECT_EQ(infer_schema(files, settings).left_out.size(), 2);
  const pb::ModelSignature signature = infer_schema(files, {.categories = {"site"}}).signature;
  const KeyTable rows = read_rows(bind_columns(files, signature, true), signature, {});
  settings.train = {write_file(dir / "flat", "click,x,site\n1,a,a/b\n0,b,\n")};
  EXPECT_EQ(rows,
            read_rows(bind_columns(open_data_files(settings.train, settings), signature, true),
                      signature, {}));
}

TEST_F(Forms, RowsBeyond4GiBAreRead) {
  const std::string text = shop_log(0, 500);
  const pb::ModelSignature signature = signature_of(text);
  const KeyTable expected = read(text, signature);
  std::vector<pb::Layout> files = bind_columns(open(text), signature, true);
  constexpr uint64_t kHole = (uint64_t{1} << 32) - 1000;
  const File sparse(::open(files[0].full_path().c_str(), O_WRONLY), "log");
  ASSERT_EQ(::pwrite(sparse.descriptor(), text.data(), text.size(), kHole), text.size());
  files[0].set_streamed(false);
  files[0].set_rows_begin(kHole + files[0].rows_begin());
  files[0].set_stored_bytes(kHole + text.size());
  EXPECT_EQ(read_rows(files, signature, {.rows = 7, .bytes_per_row = 13}), expected);
}

}  // namespace
}  // namespace clickmill
