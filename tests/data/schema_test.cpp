#include "data/cells/timestamp.h"
#include "data/schema/description.h"
#include "tests/data/reader.h"

namespace clickmill {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Kinds : public Reader {
 protected:
  // The kind that is inferred for a column that repeats these cells.
  std::string kind_of(const Words& cells) {
    std::string text = "click\tx\n";
    for (size_t row = 0; row < 60; ++row)
      text += fmt::format("{}\t{}\n", row % 7 % 2, cells[row % cells.size()]);
    const pb::Feature feature = signature_of(text).features(0);
    return std::string(clickmill::kind_of(feature).shown_as) + feature.list_separator();
  }

  Words described(std::string_view text) {
    const InferredSchema inferred = infer_schema(open(text), settings);
    return describe_features(inferred.signature) + describe_omissions(inferred);
  }
};

TEST_F(Kinds, AreInferredFromTheCells) {
  for (const auto& [kind, cells] : std::vector<std::pair<std::string, Words>>{
           {"category", {"17", "99", "1234567"}},
           {"category", {"260.0", "261.0", ""}},
           {"category", {"1e5", "7e0ccccf", "123e4567"}},
           {"category", {"Paris, France", "Rome"}},
           {"category", {"Mozilla/5.0 (X11; Linux)", "curl"}},
           {"category", {"10.0.0.1", "1007-3", "2024-01"}},
           {"number", {"1", "2.5", "N/A"}},
           {"time", {"2024-01-07", "2024/1/8 3:05 PM", ""}},
           {"list;", {"1;2", "3"}},
           {"list^", {"", "", "7", "17^18"}},
           {"list,", {"1,2,3", "4,5", "6"}},
           {"list ", {"12 45 78", "3"}},
           {"list|", {"Action|Science Fiction", "Drama"}}}) {
    EXPECT_EQ(kind_of(cells), kind) << cells[0];
  }
}

TEST_F(Kinds, ManyWholeNumbersAreBothNamesAndSizesUnlessTheyAreUnixTimes) {
  std::string text = "click,views,seenAt,time_ms,candidate,hour_stamp\n";
  for (int row = 0; row < 60; ++row) {
    const int64_t time = 1'709'254'800 + 977 * row;
    text += fmt::format("{},{},{},{},{},{}\n", row % 7 % 2, row, time, 1000 * time, time,
                        2'024'030'500 + row % 24);
  }
  EXPECT_THAT(describe_features(signature_of(text)),
              testing::ElementsAre("  categories: hour_stamp", "  weekday and hour: seenAt time_ms",
                                   "  whole numbers: views candidate"));
}

TEST_F(Kinds, ATimeThatNeverCameIsMissing) {
  const pb::ModelSignature signature =
      signature_of("click,last_time\n0,1709254800\n1,1709354800\n");
  const KeyTable rows = read("click,last_time\n0,\n0,0\n0,-1\n0,N/A\n", signature);
  EXPECT_THAT(rows, testing::Each(rows[0]));
  EXPECT_EQ(rows[0].size(), 3);
}

TEST_F(Kinds, SettingsBeatPresetsAndPresetsBeatInference) {
  const std::string avazu =
      "id,click,hour,C1,banner_pos,site_id,site_domain,app_id,app_domain,device_id,device_ip,"
      "device_conn_type,C14,C21\n"
      "1,0,14102100,1,1,a,a,a,a,a,a,1,1,1\n";
  EXPECT_THAT(described(avazu),
              ElementsAre(HasSubstr("categories: C1 "), "  weekday and hour: hour",
                          "  left out (names the row): id"));
  settings = {.categories = {"hour", "ID"}, .numbers = {"C1"}};
  EXPECT_THAT(described(avazu),
              ElementsAre("  numbers: C1", HasSubstr("categories: id hour banner_pos")));
  settings = {.presets = false};
  EXPECT_THAT(described(avazu), ElementsAre(HasSubstr("categories: id hour C1")));
}

TEST_F(Kinds, AlimamasNestedListsAreSplitAndItsMinusOneIsMissing) {
  const std::string head =
      "instance_id item_category_list item_property_list context_timestamp "
      "predict_category_property shop_score_service is_trade\n";
  const std::string text = head +
                           "1 1;2 3 1537236544 5:6,7;8:-1 -1 0\n2 1;2 3 1537236544 5;6;7;8;-1 NA "
                           "0\n3 1 3 1537236544 5 0.5 1\n";
  const KeyTable rows = read(text, signature_of(text));
  EXPECT_EQ(rows[0], rows[1]);
  EXPECT_NE(rows[2].back(), rows[1].back());
}

TEST_F(Kinds, EverySpellingOfATimeIsTheSameHourInUtc) {
  for (const char* time :
       {"2018-09-18 02:09:04", "2018-09-17T21:09:04-05:00", "1537236544", "1537236544.25",
        "1537236544000", "1537236544000000", "1537236544000000000"}) {
    const std::optional<Hour> hour = hour_of_time(time);
    ASSERT_TRUE(hour) << time;
    EXPECT_EQ(std::pair(hour->weekday, hour->of_day), std::pair(2U, 2U)) << time;
  }
  settings.times = {"t"};
  for (const std::string time : {"20181318", "noon", "20180918990904"})
    EXPECT_THAT(refusal("click,t\n1," + time + "\n"),
                HasSubstr("log:2:2: t is \"" + time + "\", which is not a date"));
}

TEST_F(Kinds, AColumnThatGivesTheLabelAwayIsNamedAndAGoodOneIsNot) {
  Random random(1);
  std::string text = "click,strong,user,seconds_on_page,hints,score\n";
  for (int row = 0; row < 5000; ++row) {
    const uint64_t strong = random.below(3);
    const bool clicked = random.uniform() < 0.05 + 0.4 * static_cast<double>(strong);
    text += fmt::format("{:d},{},{},{},{},{}\n", clicked, strong, random.below(2000),
                        clicked ? 1 + random.below(5000) : 0, clicked ? 0 : random.below(2),
                        (clicked ? 1 : 0) + random.uniform());
  }
  EXPECT_THAT(infer_schema(open(text), settings).leaks,
              ElementsAre("seconds_on_page", "hints", "score"));
}

TEST_F(Kinds, WeightsAreRelativeAndMustBeNumbers) {
  settings.weight = "w";
  const std::string text = "click,x,w\n1,a,300\n0,a,100\n0,b,0\n0,b,0\n";
  const InferredSchema inferred = infer_schema(open(text), settings);
  EXPECT_EQ(inferred.signature.features_size(), 1);
  EXPECT_EQ(inferred.click_rate, 0.75);
  Rows rows;
  RowParser(inferred.signature)
      .parse(*ChunkPlanner(bind_columns(open(text), inferred.signature, true), {}).next(), rows);
  EXPECT_THAT(rows.weights, ElementsAre(3, 1, 0, 0));
  for (const std::string weight : {"-1", "", "heavy"})
    EXPECT_THAT(refusal(fmt::format("{}1,a,{}\n", text, weight)), HasSubstr("log:6:3: weight is"));
}

}  // namespace
}  // namespace clickmill
