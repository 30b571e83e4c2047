#include "tests/data/reader.h"

#include <algorithm>
#include <numeric>

#include "data/batch/batch.h"
#include "data/batch/key_deduplicator.h"
#include "data/io/gzip.h"
#include "data/kinds/buckets.h"
#include "data/schema/feature_sample.h"
#include "tests/support/logs.h"
#include "tests/support/signatures.h"

namespace clickmill {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST_F(Reader, EveryFormOfALogGivesTheSameKeys) {
  settings.lists = {{"tags", "|"}};
  const std::string clean = "label,site,price,tags\n1,260,1.5,a|b\n0,,2.5,\n0,x y,,b\n";
  const pb::ModelSignature signature = signature_of(clean);
  const KeyTable expected = read(clean, signature);
  ASSERT_EQ(expected.size(), 3);
  const std::string with_more_columns =
      "tags,unused,price,site,label\n"
      "a|b,\"two\nlines, \"\"quoted\"\"\",1.5,260,1.0\n,,2.5,\\N,0.0\nb,,,x y,0\n";
  for (const std::string& form : std::vector<std::string>{
           gzip(clean),
           gzip(clean.substr(0, 30)) + gzip(clean.substr(30)),
           "\ufefflabel,site,price,tags\r\n1,260,1.5,a|b\r\n0,,2.5,\r\n0,x y,,b",
           "label\tsite\tprice\ttags\n1\t260\t1.5\ta|b\n0\t\t2.5\t\n0\tx y\t\tb\n",
           "label;site;price;tags\n1;260;1.5;a|b\n0;;2.5;\n0;x y;;b\n",
           "\n\n Label , SITE,price,tags\n\n1, 260 ,1.5,a | b\n,,,\n0,,2.5,\n  \n0,x y,,b\n\n",
           "\"label\",\"site\",price,tags\n\"1\",\"260\",1.5, \"a|b\"\n0,\"\",2.5,\n0,\"x y\",,b\n",
           "label,site,price,tags\ntrue,260.0,+1.50,a|b|\nFalse,NA,25e-1,null\n-1,x y,NaN,b\n",
           with_more_columns,
       }) {
    EXPECT_EQ(read(form, signature), expected) << form;
  }
}

TEST_F(Reader, DifferentValuesAndFieldsGetDifferentKeys) {
  const std::string text =
      "label,a,b\n1,7,7\n0,07,70\n0,7.5x,1.10\n0,18446744073709551617,1.1\n1,18446744073709551618,"
      "\xe9\n";
  std::set<Key> keys;
  for (const auto& row : read(text, signature_of(text))) keys.insert(row.begin() + 1, row.end());
  EXPECT_EQ(keys.size(), 10 + 4);  // b looks like versions, so it has the keys of sizes too.
}

TEST_F(Reader, OnlyFractionsMakeAColumnANumberUnlessSettingsSayOtherwise) {
  const std::string text =
      ",id,price,age,code,junk,click\n0,17,1.5,30,1.25,x,1\n1,99,2,40,2.5,y,0\n";
  settings.numbers = {"age"};
  settings.categories = {"code"};
  settings.ignore = {"junk"};
  const InferredSchema inferred = infer_schema(open(text), settings);
  Words kinds;
  for (const pb::Feature& feature : inferred.signature.features()) kinds.push_back(feature.kind());
  EXPECT_THAT(kinds, ElementsAre("category", "number", "number", "category"));
  const auto named = [](const char* name) { return testing::Field(&LeftOut::name, name); };
  EXPECT_THAT(inferred.left_out, ElementsAre(named("column1"), named("junk")));
  EXPECT_EQ(label_name(inferred.signature), "click");
  EXPECT_EQ(inferred.rows, 2);
  settings = {.columns = {"ID"}, .numbers = {"age"}};
  EXPECT_THAT(infer_schema(open(text), settings).left_out,
              ElementsAre(named("column1"), named("price"), named("code"), named("junk")));
}

TEST_F(Reader, CriteosLayoutNeedsNoHeaderAndNoLabelToBeScored) {
  const std::string text = synthetic_rows(50, 1);
  const pb::ModelSignature signature = signature_of(text);
  ASSERT_EQ(signature.features_size(), 39);
  EXPECT_EQ(signature.features(12).kind(), "number");
  EXPECT_EQ(signature.features(13).kind(), "category");
  KeyTable expected = read(text, signature);
  EXPECT_EQ(expected.size(), 50);
  for (auto& row : expected) row[0] = 0;
  std::string unlabelled;
  for (const std::string& line : lines_of(text)) unlabelled += line.substr(2) + "\n";
  EXPECT_EQ(read_rows(bind_columns(open(unlabelled), signature, false), signature, {}), expected);
}

TEST_F(Reader, BadInputNamesTheFileLineAndColumn) {
  settings.numbers = {"n"};
  EXPECT_THAT(refusal("n,label\n1,0\n\n2,2\n"), HasSubstr("log:4:2: label is \"2\"; use 0 or 1"));
  EXPECT_THAT(refusal("label,n,c\n1,2,3\n0,2\n"), HasSubstr("log:3:3: the row has 2 cells"));
  EXPECT_THAT(refusal("label,n,c\n1,2,\"a\nb\"\n0,2,3,4\n"),
              HasSubstr("log:4:4: the row has 4 cells"));
  EXPECT_THAT(refusal("label,n\n1,2\n0,two\n"),
              HasSubstr("log:3:2: n is \"two\", which is not a plain number"));
  EXPECT_THAT(refusal("label,n,c\n1,2,\"open\n0,2,3\n"), HasSubstr("log:2:3: a quote opens"));
  EXPECT_THAT(refusal("label,n,n\n1,2,3\n"), HasSubstr("log:1:3: two columns are named \"n\""));
  EXPECT_THAT(refusal("y,n\n1,2\n"), HasSubstr("--label"));
  EXPECT_THAT(refusal("label,m\n1,2\n"),
              HasSubstr("no column is named \"n\", which data.numbers names"));
  EXPECT_THAT(refusal("\xff\xfel"), HasSubstr("UTF-16"));
  EXPECT_THAT(refusal("label,n\n"), HasSubstr("no rows"));
  EXPECT_THAT(refusal("label,n\n1," + std::string(kLongestRecord, '1') + "\n"),
              HasSubstr("log:2:1: the line is longer"));
}

TEST_F(Reader, AFaultInCriteosFirstRowIsReportedAsOne) {
  const std::string rows = synthetic_rows(20, 1);
  EXPECT_THAT(refusal("maybe" + rows.substr(1)), HasSubstr("log:1:1: label is \"maybe\""));
  EXPECT_THAT(refusal("1\t2\t3\n" + rows), HasSubstr("log:1:4: the row has 3 cells"));
}

TEST_F(Reader, StrayQuotesNeverSwallowRows) {
  const std::string text = "label\ttitle\tn\n1\t\"Best deal\t1\n0\tplain\t2\n1\tTV 42\"\t3\n";
  EXPECT_THAT(refusal(text), HasSubstr("log:2:2: a quote opens here, and takes in lines"));
  settings.quotes = false;
  EXPECT_EQ(read(text, signature_of(text)).size(), 3);
}

TEST_F(Reader, OneOddCellDoesNotQuietlyMakeANumberACategory) {
  std::string prices = "label;price\n";
  for (int i = 0; i < 50; ++i) prices += fmt::format("0;{}.5\n", i);
  EXPECT_EQ(signature_of(prices + "1;n/a\n").features(0).kind(), "number");
  EXPECT_EQ(refusal(prices + "1;n/a\n"), "accepted");
  EXPECT_THAT(refusal(prices + "1;#DIV/0!\n"), HasSubstr("log:52:2: price is \"#DIV/0!\""));
  EXPECT_THAT(refusal("label;price\n1;$3.50\n0;1,694.87\n"),
              HasSubstr("log:2:2: price is \"$3.50\""));
  EXPECT_EQ(signature_of("label;ip;ids\n1;10.0.0.1;123,456\n").features(0).kind(), "category");
  EXPECT_THAT(refusal("label,a\n1,x\n0,x\n-1,x\n"),
              HasSubstr("log:4:1: the labels have both 0 and -1"));
}

TEST_F(Reader, DamagedGzipIsRefused) {
  const std::string whole = gzip(shop_log(0, 2000));
  EXPECT_THAT(refusal(whole.substr(0, whole.size() / 2)), HasSubstr("cut short"));
  EXPECT_THAT(refusal(whole.substr(0, whole.size() - 1)), HasSubstr("cut short"));
  std::string altered = whole;
  altered[whole.size() - 6] ^= 1;
  EXPECT_THAT(refusal(altered), HasSubstr("damaged"));
}

TEST_F(Reader, AFaultInAByteRangeStillHasItsLine) {
  const std::string good = shop_log(0, 500);
  const pb::ModelSignature signature = signature_of(good);
  auto files =
      bind_columns(open(good + "x,r,c,1\n" + good.substr(good.find('\n') + 1)), signature, true);
  files[0].set_streamed(false);
  EXPECT_THAT(
      refusal_of([&] { read_rows(files, signature, {.rows = 7, .bytes_per_row = 11, .seed = 1}); }),
      HasSubstr("log:502:1: label is \"x\""));
}

TEST_F(Reader, HoweverALogIsCutEachRowIsReadOnce) {
  const pb::ModelSignature signature = signature_of(shop_log(0, 300));
  Random random(7);
  for (int trial = 0; trial < 60; ++trial) {
    Words paths;
    int64_t rows = 0;
    for (uint64_t file = random.below(4); file < 4; ++file) {
      const auto count = static_cast<int64_t>(random.below(3) * random.below(150));
      std::string text = shop_log(std::exchange(rows, rows + count), count);
      if (random.below(2) == 0) text.pop_back();
      paths.push_back(
          write_file(dir / std::to_string(file), random.below(3) == 0 ? gzip(text) : text));
    }
    auto files = bind_columns(open_data_files(paths, settings), signature, true);
    for (pb::Layout& file : files) {
      file.set_streamed(read_file(file.path())[0] != 'l' || random.below(3) == 0);
    }
    ChunkOptions options{.rows = static_cast<int64_t>(1 + random.below(400)),
                         .bytes_per_row = static_cast<double>(1 + random.below(30)),
                         .pool_bytes = random.below(500)};
    const KeyTable expected = read(shop_log(0, rows), signature);
    EXPECT_EQ(read_rows(files, signature, options), expected) << trial;
    options.seed = trial;
    EXPECT_THAT(read_rows(files, signature, options), testing::UnorderedElementsAreArray(expected))
        << trial;
  }
}

TEST_F(Reader, ALogThatIsSortedByLabelIsMixed) {
  std::string text = "label,a\n";
  for (int row = 0; row < 20'000; ++row) text += row < 10'000 ? "0,x\n" : "1,x\n";
  const pb::ModelSignature signature = signature_of(text);
  for (const bool streamed : {false, true}) {
    auto files = bind_columns(open(text), signature, true);
    files[0].set_streamed(streamed);
    const KeyTable rows =
        read_rows(files, signature, {.rows = 1024, .bytes_per_row = 4, .seed = 1});
    for (auto first = rows.begin(); first != rows.end(); first += 2000) {
      const auto clicks =
          std::count_if(first, first + 2000, [](const auto& row) { return row[0] == 1; });
      EXPECT_NEAR(static_cast<double>(clicks), 1000, 250);
    }
  }
}

TEST_F(Reader, AnHourIsAWeekdayAndAnHourOfTheDay) {
  settings.hours = {"hour"};
  const std::string text = "label,hour\n0,14102100\n0,14102800\n0,14102113\n0,2014102213\n";
  const KeyTable rows = read(text, signature_of(text));
  EXPECT_EQ(rows[1], rows[0]);
  EXPECT_EQ(rows[2][1], rows[0][1]);
  EXPECT_NE(rows[2][2], rows[0][2]);
  EXPECT_NE(rows[3][1], rows[2][1]);
  EXPECT_EQ(rows[3][2], rows[2][2]);
  EXPECT_THAT(refusal("label,hour\n0,14103224\n"),
              HasSubstr("log:2:2: hour is \"14103224\", which is not an hour"));
}

TEST_F(Reader, AMissingCellCanBeTheMeanOrTheCommonestValue) {
  settings.fill_numbers = DataSettings::Fill::kMean;
  settings.fill_categories = DataSettings::Fill::kCommonest;
  const std::string text = "label,n,c\n0,0.5,x\n0,2,y\n0,3.5,y\n0,,\n";
  const KeyTable rows = read(text, signature_of(text));
  EXPECT_EQ(rows[3], rows[1]);
  EXPECT_NE(rows[3][1], rows[0][1]);
}

TEST_F(Reader, AFrequencyComesFromTheTrainingRowsAlone) {
  settings.frequencies = {"c"};
  const pb::ModelSignature signature =
      signature_of("label,c\n0,a\n0,a\n0,a\n0,b\n0,b\n0,c\n0,c\n0,d\n");
  const KeyTable rows = read("label,c\n0,a\n0,b\n0,c\n0,d\n0,new\n0,new\n0,new\n", signature);
  EXPECT_NE(rows[0], rows[1]);
  EXPECT_EQ(rows[1], rows[2]);
  EXPECT_NE(rows[2], rows[3]);
  EXPECT_EQ(rows[3], rows[4]);
  EXPECT_EQ(encoder_of(signature.features(0))->value("a"), 3);
}

TEST(Buckets, ACommonValueStandsAloneAndTheRestShareEvenly) {
  std::vector<double> values(900, 0);
  for (int i = 1; i <= 90; ++i) values.push_back(i);
  values.push_back(-1);
  EXPECT_THAT(bucket_edges(values, 5), ElementsAre(-0.5, 0.5, 30.5, 60.5));
  EXPECT_THAT(bucket_edges({3, 3, 3}, 8), ElementsAre());
}

TEST(Buckets, EverySpellingOfANumberFallsInItsBucket) {
  pb::Feature feature = with_kind(kNumberKind);
  for (const double edge : {-1.5, 0.5, 7.0, 2000.0}) feature.add_edges(edge);
  std::vector<Key> unused;
  const auto key_of = [&](Cell cell) { return encoder_of(feature)->encode(cell, {unused}); };
  std::set<std::optional<Key>> buckets;
  for (const auto& alike : std::vector<Words>{{"-2", "-1e9"},
                                              {"-1", "0", "0.4"},
                                              {"1", "6.9"},
                                              {"7", "7.0", "1999"},
                                              {"2000", "12345678901234567890"},
                                              {"", "NaN"},
                                              {"abc", "inf", "1,5"}}) {
    for (const std::string& cell : alike) {
      EXPECT_EQ(key_of(cell), key_of(alike[0])) << cell;
    }
    buckets.insert(key_of(alike[0]));
  }
  EXPECT_EQ(buckets.size(), 7);
}

TEST(Batcher, KeepsEachKeyOnceAndPadsWithRowsOfNoWeight) {
  const pb::ModelSignature signature = signature_with({&kCategoryKind, &kListKind});
  Rows rows;
  for (const auto& [key, items] :
       std::vector<std::pair<Key, std::vector<Key>>>{{5, {8, 9}}, {6, {9}}, {5, {9}}}) {
    rows.keys.insert(rows.keys.end(), {key, rows.add_list(items)});
    ++rows.count;
    rows.labels.push_back(1);
  }
  Batcher batcher(signature, 4);
  for (size_t row = 0; row < rows.size(); ++row) ASSERT_TRUE(batcher.add(rows, row));
  Batch batch;
  batcher.hand_over(batch);
  KeyDeduplicator(signature).deduplicate(batch);
  EXPECT_THAT(batch.keys[0].keys, ElementsAre(oov_key(signature.features(0)), 5, 6,
                                              oov_key(signature.features(1)), 8, 9));
  EXPECT_THAT(batch.keys[0].occurrences, ElementsAre(255, 2, 1, 255, 1, 3));
  EXPECT_THAT(batch.keys[0].field_starts, ElementsAre(0, 3, 6));
  EXPECT_THAT(batch.cell_keys[0].index, ElementsAre(1, 2, 1, 0, 4, 5, 5, 5, 3));
  EXPECT_THAT(batch.cell_keys[0].offsets, ElementsAre(0, 1, 2, 3, 4, 6, 7, 8, 9));
  EXPECT_THAT(batch.weights, ElementsAre(1, 1, 1, 0));
}

}  // namespace
}  // namespace clickmill
