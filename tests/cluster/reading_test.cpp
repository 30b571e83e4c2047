#include <sys/stat.h>

#include "tests/cluster/job.h"
#include "tests/support/table_forms.h"

namespace clickmill {
namespace {

using testing::HasSubstr;

class Reading : public Job {
 protected:
  // The shell's `source` is piped into the program.
  static Finished piped(const std::string& source, const Words& arguments) {
    return Process(Words{"sh", "-c", source + R"( | "$@")", "sh"} + clickmill_command(arguments))
        .wait();
  }

  // shop_log() with some lines replaced, by their numbers.
  Path spoiled(int64_t rows, const std::map<size_t, std::string>& lines) const {
    Words all = lines_of(shop_log(0, rows));
    for (const auto& [number, line] : lines) all[number - 1] = line;
    return write("spoiled.csv", fmt::format("{}\n", fmt::join(all, "\n")));
  }
};

TEST_F(Reading, EveryFormGivesTheSamePredictionsOnAnyWorkersAndTheSameModel) {
  Random random(1);
  const TextTable table = random_table(3000, random);
  const Words tower = Words{"--model", "deepfm", "--overwrite"} + small_tower;
  const Path clean = write("clean.tsv", clean_form(table));
  train(Words{"--data", clean} + tower);
  const std::string expected = predict(clean);
  for (int form = 0; form < 8; ++form) {
    const TempDir folder;
    const SavedForm saved = save_in_random_form(table, folder.path(), random);
    EXPECT_TRUE(predict(folder.path(), {"--workers", std::to_string(1 + form % 3), "--set",
                                        fmt::format("data.header={}", saved.has_header)}) ==
                expected)
        << saved.description;
  }
  train(Words{"--data", write("log.zst", zstd("Title\n" + clean_form(table)))} + tower);
  EXPECT_TRUE(predict(clean) == expected);
}

TEST_F(Reading, AShortPipeIsAsGoodAsAFile) {
  const Path log = write("log.csv", shop_log(0, 2000));
  const Words job = {"--model", "lr", "--epochs", "2", "--overwrite"};
  train(job + Words{"--data", log});
  const std::string expected = predict(log);
  EXPECT_EQ(piped("gzip -c " + log.string(), training(job + Words{"--data", "-"})).json()["rows"],
            4000);
  EXPECT_TRUE(
      piped("cat " + log.string(), {"predict", model, "--data", "-", "--workers", "2"}).output() ==
      expected);
  EXPECT_EQ(piped("true", {"predict", model, "--data", "-"}).output(), "");
  expect_refusal(piped("printf 'label,a\\n2,x\\n'", training(job + Words{"--data", "-"})),
                 "standard input:2:1: label is");

  const Path fifo = dir / "fifo";
  ASSERT_EQ(::mkfifo(fifo.c_str(), 0600), 0);
  const Process writer({"cp", log, fifo});
  EXPECT_TRUE(predict(fifo) == expected);
}

TEST_F(Reading, ALongPipeIsReadOnceAndWhole) {
  constexpr int kCopies = 220;
  std::string rows;
  for (int row = 0; row < 1000; ++row)
    rows += fmt::format("{},c{},{}\n", row % 4 / 3, row % 4, std::string(1000, 'x'));
  const std::string source =
      fmt::format("(echo label,colour,junk; for i in $(seq {}); do cat {}; done)", kCopies,
                  write("rows", rows).string());
  const Words job = {"--data",           "-",         "--model", "lr",         "--set",
                     "data.ignore=junk", "--workers", "2",       "--overwrite"};
  const Finished run = piped(source, training(job));
  EXPECT_EQ(run.json()["rows"], 1000 * kCopies);
  EXPECT_THAT(run.err, HasSubstr("a stream of rows"));
  const std::vector<double> scores =
      numbers_in(piped(source, {"predict", model, "--data", "-"}).output());
  ASSERT_EQ(scores.size(), 1000 * kCopies);
  EXPECT_GT(scores[3], 2 * scores[0]);
  EXPECT_EQ(scores.back(), scores[3]);
  expect_refusal(piped(source, training(job + Words{"--epochs", "2"})), "can be read only once");
}

TEST_F(Reading, BadRowsAreSkippedCountedAndPredictedAsNanUpToTheLimit) {
  const std::map<size_t, std::string> bad = {
      {2, "1,r0,c1"}, {3, "1,r1,c1,big"}, {30'000, "0,a,b,c,d"}, {60'001, "1,\"r\"x,c1,1"}};
  const Path log = spoiled(60'000, bad);
  const auto allowing = [](int rows) {
    return Words{"--set", fmt::format("data.max_bad_rows={}", rows), "--workers", "2"};
  };
  for (const char* name : {"lr", "gru"}) {
    const Words job =
        Words{"--data", log, "--model", name, "--set", "data.numbers=size", "--overwrite"} +
        small_tower;
    const Finished refused = run_clickmill(training(job + allowing(3)));
    EXPECT_EQ(refused.exit_code, kExitBadInput);
    EXPECT_THAT(refused.err,
                testing::ContainsRegex("spoiled.csv:[0-9]+:[0-9]: .*allows only 3 bad rows"));
    const Finished run = run_clickmill(training(job + allowing(4)));
    EXPECT_EQ(run.json()["rows"], 60'000 - 4);
    EXPECT_EQ(run.json()["bad_rows"], 4);
    EXPECT_THAT(run.err, HasSubstr("skipped 4 bad rows, such as"));

    expect_refusal(run_clickmill({"predict", model, "--data", log}),
                   "spoiled.csv:2:4: the row has 3 cells");
    const Words lines = lines_of(predict(log, allowing(4)));
    ASSERT_EQ(lines.size(), 60'000);
    EXPECT_EQ(std::ranges::count(lines, "nan"), 4);
    for (const auto& [number, line] : bad) EXPECT_EQ(lines[number - 2], "nan");
    EXPECT_EQ(run_clickmill(Words{"eval", model, "--json", "--data", log} + allowing(9))
                  .json()["bad_rows"],
              4);
  }
}

TEST_F(Reading, AQuoteThatMaySwallowRowsIsNeverSkipped) {
  const Path log = spoiled(100, {{10, "1,\"r,c1,1.5"}, {20, "1,\"r,c1,1.5"}});
  expect_refusal(
      run_clickmill(training({"--data", log, "--model", "lr", "--set", "data.max_bad_rows=50"})),
      "spoiled.csv:10:2:");
}

TEST_F(Reading, AWeightOfTwoIsLikeARowTwice) {
  std::string weighted = "click,site,w\n";
  std::string repeated = "click,site\n";
  for (int row = 0; row < 20'000; ++row) {
    const int weight = row % 4 == 0 ? 3 : 1;  // So 3 in 4 of site 0's weight is clicks.
    const std::string cells = fmt::format("{:d},s{}", row % 4 == 0 || row % 10 == 1, row % 2);
    weighted += fmt::format("{},{}e-6\n", cells, weight);
    for (int copy = 0; copy < weight; ++copy) repeated += cells + "\n";
  }
  const Path log = write("log.csv", weighted);
  const auto scores =
      train({"--data", log, "--test", log, "--model", "lr", "--set", "data.weight=w"})["test"];
  EXPECT_NEAR(numbers_in(predict(write("new.csv", "site\ns0\n")))[0], 0.75, 0.02);
  const auto plain =
      run_clickmill({"eval", model, "--json", "--data", write("all.csv", repeated)}).json();
  EXPECT_EQ(scores["weighted"], true);
  EXPECT_FALSE(plain.contains("weighted"));
  for (const char* key : {"auc", "logloss", "click_rate", "mean_prediction"})
    EXPECT_NEAR(scores[key], plain[key], 1e-6) << key;
}

TEST_F(Reading, GroupAucIsTheMeanOfEachGroupsByItsRows) {
  const Path log = write("log.csv", shop_log(0, 6000));
  const auto trained = train({"--data", log, "--test", log, "--model", "lr", "--group", "colour"});
  const std::vector<double> predictions = numbers_in(predict(log));
  const Words lines = lines_of(read_file(log));
  std::map<char, std::pair<std::vector<double>, std::vector<bool>>> groups;
  for (size_t row = 0; row < predictions.size(); ++row) {
    auto& group = groups[lines[row + 1][lines[row + 1].find('c') + 1]];
    group.first.push_back(predictions[row]);
    group.second.push_back(lines[row + 1][0] == '1');
  }
  double expected = 0;
  for (const auto& [colour, group] : groups)
    expected +=
        pairwise_auc(group.first, group.second) * static_cast<double>(group.first.size()) / 6000;
  const auto by = [&](const char* column) {
    return run_clickmill(
               {"eval", model, "--json", "--data", log, "--workers", "3", "--group", column})
        .json();
  };
  EXPECT_NEAR(trained["test"]["group_auc"], expected, 1e-9);
  EXPECT_NEAR(by("colour")["group_auc"], expected, 1e-9);
  EXPECT_EQ(by("colour")["groups"], 5);
  EXPECT_TRUE(by("id")["group_auc"].is_null());
}

// Answers are coin tosses, so only a leak can score well.
TEST_F(Reading, AssistmentsRepeatsAndHintsDoNotGiveTheAnswerAway) {
  Random random(3);
  Words rows;
  for (int order = 0; order < 6000; ++order) {
    const uint64_t correct = random.below(2);
    const std::string cells =
        fmt::format("{},1,u{},p{},{},{}", order, order % 30, random.below(9), correct, 1 - correct);
    for (const char* skill : {"a", "b"}) rows.push_back(cells + "," + skill);
  }
  random.shuffle(rows);
  const Path log = write(
      "log.csv",
      fmt::format("order_id,assignment_id,user_id,problem_id,correct,hint_count,skill_id\n{}\n",
                  fmt::join(rows, "\n")));
  for (const char* name : {"ladder", "gru"}) {
    const auto result = train(Words{"--data", log, "--model", name, "--set", "split.test=0.3",
                                    "--epochs", "2", "--overwrite"} +
                              small_tower);
    EXPECT_EQ(result["rows"].get<int>() / 2 + result["test"]["rows"].get<int>(), 6000);
    EXPECT_NEAR(result["test"]["auc"], 0.5, 0.05);
    EXPECT_EQ(lines_of(predict(log)).size(), rows.size());
  }
  const Finished raw =
      run_clickmill(training(Words{"--data", log, "--model", "lr", "--label", "correct", "--set",
                                   "data.presets=false", "--overwrite"}));
  EXPECT_THAT(raw.err, HasSubstr("warning: hint_count seems to give the label away"));
}

TEST_F(Reading, ARepeatIsDroppedWhereverItIsAndHoweverTheLogIsSplit) {
  const auto copy = [&](const char* name, int day) {
    std::string text = "click,id,user,day,x\n";
    for (int id = 0; id < 1000; ++id)
      text += fmt::format("{},r{},u{},{},x\n", id % 2, id, (id + day) % 7, day + id % 3);
    return write(name, text);
  };
  for (const Words& split :
       {Words{"split.test=0.3", "split.by=random"}, Words{"split.test=0.6", "split.by=position"},
        Words{"split.column=day", "split.test_from=2"}}) {
    for (const char* name : {"lr", "gru"}) {
      const Finished run = run_clickmill(
          training(Words{"--data", copy("a.csv", 0), copy("b.csv", 1), "--model", name,
                         "--overwrite", "--set", "data.unique=id", "--set", "sequence.key=user",
                         "--set", "sequence.time=day", "--set", split[0], "--set", split[1]} +
                   small_tower));
      EXPECT_EQ(run.json()["rows"].get<int>() + run.json()["test"]["rows"].get<int>(), 1000)
          << split[0] << name;
    }
  }
  EXPECT_THAT(run_clickmill({"eval", model, "--data", dir / "a.csv", dir / "b.csv"}).err,
              HasSubstr("dropped 1,000 repeated rows"));
}

TEST_F(Reading, InspectShowsALogAndAModel) {
  const Path log = write(
      "log.csv", "click,site,price,,note\n1,a,1.5,,\x1b[2J\n0,a,,,\x1b[2J\n0,b,2,,\n0,c,2,,\n");
  const auto seen = run_clickmill({"inspect", log, "--json"}).json();
  EXPECT_EQ(seen["rows"], 4);
  EXPECT_EQ(seen["click_rate"], 0.25);
  EXPECT_EQ(
      seen["columns"][1],
      nlohmann::json::parse(
          R"({"name": "price", "kind": "number", "distinct": 2, "missing": 0.25, "commonest": "2"})"));
  EXPECT_EQ(seen["left_out"][0]["name"], "column4");
  const std::string text = run_clickmill({"inspect", log}).output();
  EXPECT_THAT(text, testing::ContainsRegex("site +category +3 +0.0% +a"));
  EXPECT_EQ(text.find('\x1b'), std::string::npos);
  EXPECT_TRUE(run_clickmill({"inspect", write("new.csv", "site\na\n"), "--json"})
                  .json()["label"]
                  .is_null());
  expect_refusal(run_clickmill({"inspect", write("odd.tsv", "click\tx\n1\t3,5\n")}),
                 "odd.tsv:2:2:");

  const auto trained = train({"--data", log, "--model", "fm"});
  const auto described = run_clickmill({"inspect", model, "--json"}).json();
  EXPECT_EQ(described["model"], "fm");
  EXPECT_EQ(described["keys"], trained["keys"]);
  EXPECT_THAT(run_clickmill({"inspect", model}).output(), HasSubstr("numbers: price"));
}

TEST_F(Reading, AFirstRowWithEmptyCellsIsARowAndATitleIsNamed) {
  train({"--model", "lr", "--set", "data.header=false", "--label", "column1", "--data",
         write("log.csv", "1,a,x,p\n0,b,y,q\n1,a,y,q\n")});
  EXPECT_EQ(lines_of(predict(write("rows.csv", "a,,p\nb,y,q\na,y,q\n"))).size(), 3);
  EXPECT_THAT(
      run_clickmill({"predict", model, "--data", write("titled.csv", "Rows,,\nb,y,q\na,y,q\n")})
          .err,
      HasSubstr("passed over 1 title line"));
}

TEST_F(Reading, WithNoHeaderAMissingWeightIsNotTakenForAMissingLabel) {
  train({"--model", "lr", "--label", "column1", "--set", "data.weight=column4", "--set",
         "table.min_count=1", "--data", write("log.csv", "1,a,x,2\n0,b,y,3\n")});
  const Path unweighted = write("unweighted.csv", "1,a,x\n0,b,y\n");
  EXPECT_EQ(run_clickmill({"eval", model, "--json", "--data", unweighted}).json()["auc"], 1);
  expect_refusal(run_clickmill({"predict", model, "--data", unweighted}),
                 "either the label or the weight");
  EXPECT_EQ(predict(write("unlabelled.csv", "a,x,2\nb,y,3\n")), predict(dir / "log.csv"));
}

TEST_F(Reading, InspectTakesNoIndexForALabelAndKeepsLettersWhole) {
  std::string value = "x";
  for (int i = 0; i < 40; ++i) value += "é";
  const Finished run = run_clickmill(
      {"inspect", write("log.csv", fmt::format(",größe,b\n0,{0},y\n1,{0},y\n2,{0},z\n", value))});
  EXPECT_THAT(run.output(), HasSubstr("é..."));
  EXPECT_THAT(run.out, HasSubstr("größe   category"));
}

TEST_F(Reading, AKeptCellKeepsItsDecimalComma) {
  const Path log = write("log.csv", "label;price\n1;0,5\n0;1,25\n");
  train({"--model", "lr", "--data", log});
  EXPECT_THAT(predict(log, {"--keep", "price"}), HasSubstr("\n\"0,5\","));
}

TEST_F(Reading, AFileThatIsGivenTwiceIsNamed) {
  const Path log = write("log.csv", shop_log(0, 100));
  EXPECT_THAT(run_clickmill(training({"--model", "lr", "--data", log, dir / "*.csv"})).err,
              HasSubstr("log.csv is given again"));
}

}  // namespace
}  // namespace clickmill
