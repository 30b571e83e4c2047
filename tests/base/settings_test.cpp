#include "base/settings/settings.h"

#include "tests/support/files.h"

namespace clickmill {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct Example {
  enum class Colour { kRed, kBlue };

  int count = 3;
  std::optional<double> rate;
  bool fast = false;
  std::string name;
  std::vector<std::string> columns;
  std::map<std::string, std::string> lists;
  Colour colour = Colour::kRed;

  void declare(Settings& settings) {
    settings.add("a.count", count, {1, 10}, "");
    settings.add("a.rate", rate, {0, 1}, "");
    settings.add("a.fast", fast, "").mark(kNotInherited | kFixedInStudy);
    settings.add("b.name", name, "");
    settings.add("b.columns", columns, "");
    settings.add("b.lists", lists, "");
    settings.add_choice("b.colour", colour, {"red", "blue"}, "");
    settings.mark_section("a", kMayChangeOnResume);
  }
};

class SettingsTest : public testing::Test {
 protected:
  SettingsTest() { example.declare(settings); }

  std::string refusal(const std::string& assignment) {
    return refusal_of([&] { settings.set_from_argument(assignment); });
  }

  Example example;
  Settings settings;
  TempDir dir;
};

TEST_F(SettingsTest, ASettingHasItsOwnAttributesAndItsSections) {
  EXPECT_THAT(settings.keys_with(kNotInherited), ElementsAre("a.fast"));
  EXPECT_THAT(settings.keys_with(kMayChangeOnResume), ElementsAre("a.count", "a.rate", "a.fast"));
  EXPECT_TRUE(settings.has("a.fast", kFixedInStudy));
  EXPECT_FALSE(settings.has("a.fast", kOfOneRun));
  EXPECT_FALSE(settings.has("a.unknown", kMayChangeOnResume));
}

TEST_F(SettingsTest, ArgumentsSetEveryType) {
  for (const char* assignment :
       {"a.count=7", "a.rate=1e-3", "a.fast=true", "b.name=x=y", "b.columns=p, q", "b.lists.tags=;",
        "b.lists={more = '|'}", "b.colour=blue"}) {
    settings.set_from_argument(assignment);
  }
  EXPECT_EQ(example.count, 7);
  EXPECT_EQ(example.rate, 1e-3);
  EXPECT_TRUE(example.fast);
  EXPECT_EQ(example.name, "x=y");
  EXPECT_THAT(example.columns, ElementsAre("p", "q"));
  EXPECT_THAT(example.lists, ElementsAre(std::pair("more", "|"), std::pair("tags", ";")));
  EXPECT_EQ(example.colour, Example::Colour::kBlue);
}

TEST_F(SettingsTest, TheSavedTomlReadsBackTheSame) {
  example.name = "say \"hi\"\\\n\t\xc3\xa9";
  example.columns = {"a,b", "'"};
  example.lists = {{"odd name", "\t"}};
  example.rate = 0.1 + 0.2;
  Example copy;
  Settings copied;
  copy.declare(copied);
  copied.load_toml(write_file(dir / "job.toml", settings.to_toml()));
  EXPECT_EQ(copied.values(), settings.values());
  EXPECT_EQ(read_settings<Example>(settings.values()).rate, example.rate);
}

TEST_F(SettingsTest, AWrongValueNamesTheSettingAndWhatItTakes) {
  EXPECT_EQ(refusal("a.count=11"), "a.count is \"11\"; it must be a whole number from 1 to 10");
  EXPECT_THAT(refusal("a.count=2.5"), HasSubstr("whole number"));
  EXPECT_THAT(refusal("a.rate=nan"), HasSubstr("a.rate"));
  EXPECT_THAT(refusal("a.count=[1, 2]"), HasSubstr("a.count"));
  EXPECT_THAT(refusal("b.colour=green"), HasSubstr("one of red, blue"));
  EXPECT_THAT(refusal("a.fast"), HasSubstr("KEY=VALUE"));
}

TEST_F(SettingsTest, AnUnknownKeySuggestsTheNearest) {
  EXPECT_EQ(refusal("a.cuont=1"), "unknown setting \"a.cuont\"; did you mean a.count?");
  EXPECT_THAT(refusal("colour=red"), HasSubstr("did you mean b.colour?"));
  EXPECT_EQ(refusal("zzzzzzzzzzzz=1"), "unknown setting \"zzzzzzzzzzzz\"");
}

TEST_F(SettingsTest, AFaultInAFileGivesItsLineAndColumn) {
  const auto load = [&](std::string_view text) {
    return refusal_of([&] { settings.load_toml(write_file(dir / "job.toml", text)); });
  };
  EXPECT_THAT(load("[a]\ncount = 2\n  rat = 1\n"),
              HasSubstr("job.toml:3:3: unknown setting \"a.rat\""));
  EXPECT_THAT(load("[a]\ncount = \n"), HasSubstr("job.toml:2:"));
  EXPECT_THAT(load("[b]\nlists = [\"x\", \"y\"]\n"), HasSubstr("b.lists must be a table"));
  EXPECT_EQ(load("\xef\xbb\xbf[a]\r\ncount = 5\r\n"), "accepted");
  EXPECT_EQ(example.count, 5);
}

}  // namespace
}  // namespace clickmill
