#include "base/random.h"
#include "data/io/gzip.h"
#include "models/catalog.h"
#include "store/manifest.h"
#include "tests/cluster/job.h"
#include "tests/support/models.h"
#include "tests/support/saved_rows.h"

namespace clickmill {
namespace {

using testing::HasSubstr;

class Training : public Job {
 protected:
  void expect_each_row_trained(int64_t rows, uint32_t times) const {
    EXPECT_EQ(std::ranges::count(steps_of_shop_rows(model, rows), times), rows);
  }

  Words uneven_files() const {
    return {"--data",
            write("big.csv", shop_log(0, 15'000)),
            write("empty.csv", ""),
            write("small.csv.gz", gzip(shop_log(15'000, 4'999))),
            write("header.csv", shop_log(0, 0)),
            write("one.csv", shop_log(19'999, 1)),
            "--model",
            "fm",
            "--epochs",
            "3",
            "--set",
            "table.min_count=1"};
  }
};

TEST_F(Training, FourWorkersAndThreeServersTrainEachRowOncePerEpoch) {
  const Finished run =
      run_clickmill(training(uneven_files() + Words{"--workers", "4", "--servers", "3"}));
  EXPECT_EQ(run.json()["rows"], 60'000);
  EXPECT_THAT(run.err, testing::Not(HasSubstr("too short")));
  expect_each_row_trained(20'000, 3);
}

TEST_F(Training, UnderMpirunEachRowIsTrainedOncePerEpoch) {
  const auto result =
      Process(mpirun_command(4, training(uneven_files() + Words{"--servers", "3"}))).wait().json();
  EXPECT_EQ(result["workers"], 4);
  EXPECT_EQ(result["servers"], 3);
  expect_each_row_trained(20'000, 3);
  const Words scoring = {"predict", model, "--data", dir / "big.csv", "--out", dir / "scores"};
  Process(mpirun_command(3, scoring)).wait().output();
  EXPECT_EQ(read_file(dir / "scores"), predict(dir / "big.csv"));
}

TEST_F(Training, OverEncryptedTcpEachRowIsTrainedOncePerEpoch) {
  const Words tcp = {
      "--servers", "2", "--set", "cluster.interface=lo", "--set", "cluster.server_threads=2"};
  Process(mpirun_command(2, training(uneven_files() + tcp))).wait().output();
  expect_each_row_trained(20'000, 3);
}

TEST_F(Training, MoreWorkersThanChunksFinishAndSaySo) {
  const Path log = write("log.csv", shop_log(0, 3));
  const Finished run =
      run_clickmill(training({"--data", log, "--test", log, "--model", "deepfm", "--workers", "6",
                              "--servers", "3", "--set", "table.min_count=1"}));
  EXPECT_EQ(run.json()["test"]["rows"], 3);
  EXPECT_THAT(run.err, HasSubstr("too short for 6 workers"));
  expect_each_row_trained(3, 1);
}

TEST_F(Training, OneWorkerAndOneSeedGiveTheSameModelOnAnyNumberOfServers) {
  const std::string rows = synthetic_rows(4000, 1);
  const Path log = write("log.tsv", rows);
  const auto predictions = [&](const Path& data, const Words& more) {
    train(
        Words{"--data", data, "--model", "fide", "--epochs", "2", "--batch", "200", "--overwrite"} +
        small_tower + more);
    return predict(log);
  };
  const std::string first = predictions(log, {});
  EXPECT_TRUE(predictions(log, {}) == first);
  EXPECT_TRUE(predictions(log, {"--servers", "3", "--set", "cluster.server_threads=2"}) == first);
  EXPECT_TRUE(predictions(write("log.gz", gzip(rows)), {}) == first);
  EXPECT_FALSE(predictions(log, {"--seed", "2"}) == first);
}

TEST_F(Training, StopsEarlyAndKeepsTheBestEpoch) {
  const Path valid = write("valid.tsv", synthetic_rows(3000, 2));
  const Words overfitting = {"--data",     write("log.tsv", synthetic_rows(6000, 1)),
                             "--model",    "fm",
                             "--test",     valid,
                             "--set",      "table.min_count=1",
                             "--set",      "table.rate=0.1",
                             "--set",      "train.average=false",
                             "--set",      "train.check=false",
                             "--overwrite"};
  const auto result = train(overfitting + Words{"--valid", valid, "--epochs", "20"});
  const int best = result["best_epoch"];
  EXPECT_EQ(result["epochs"], best + 2);
  EXPECT_EQ(result["rows"], 6000 * (best + 2));
  EXPECT_EQ(result["test"], result["valid"]);
  EXPECT_EQ(run_clickmill({"eval", model, "--data", valid, "--json"}).json(), result["valid"]);
  EXPECT_EQ(train(overfitting + Words{"--epochs", std::to_string(best)})["test"], result["valid"]);
}

TEST_F(Training, AJobFileSetsTheColumnsAndFlagsBeatIt) {
  std::string text = "request,clicked?,tags,age\n";
  for (int i = 0; i < 4000; ++i) {
    text += fmt::format("{},{},\"x{};{}\",{}\n", i % 2, i % 2, i % 7, i % 2 == 0 ? "cold" : "hot",
                        i % 61);
  }
  const Path log = write("log.csv", text);
  const Path config =
      write("job.toml",
            fmt::format("[data]\ntrain = [\"{}/l*.csv\"]\nlabel = \"clicked?\"\nignore = "
                        "[\"request\"]\nnumbers = [\"age\"]\n"
                        "lists = {{ tags = \";\" }}\n[model]\nname = \"lr\"\n[train]\nepochs = 9\n",
                        dir.path().string()));
  const Finished run = run_clickmill(
      training({"--config", config, "--set", "train.epochs=8", "--epochs", "2", "--test", log}));
  EXPECT_EQ(run.json()["epochs"], 2);
  EXPECT_GT(run.json()["test"]["auc"], 0.99);
  EXPECT_THAT(lines_of(run.err), testing::IsSupersetOf({"  numbers: age", "  lists: tags(;)",
                                                        "  left out (data.ignore): request"}));

  const std::string first = predict(log);
  const Path saved = model / read_manifest(model).checkpoint() / "settings.toml";
  train({"--config", write("again.toml", read_file(saved)), "--overwrite"});
  EXPECT_TRUE(predict(log) == first);
}

// tests/python/test_labels.py has the others.
std::vector<ModelVariant> for_one_label(std::vector<ModelVariant> variants) {
  std::erase_if(variants, [](const ModelVariant& each) { return find_model(each.model).funnel; });
  return variants;
}

class EveryModel : public Job, public testing::WithParamInterface<ModelVariant> {};

TEST_P(EveryModel, ScoresTheSameAfterItIsSavedAndLoaded) {
  const Path log = write("log.csv", shop_log(0, 3000));
  const auto result = train(Words{"--data", log, "--test", log, "--workers", "2", "--epochs", "2"} +
                            small_tower + GetParam().arguments());
  EXPECT_GT(result["test"]["auc"], 0.65);
  const auto loaded =
      run_clickmill({"eval", model, "--data", log, "--json", "--workers", "2"}).json();
  EXPECT_EQ(loaded["auc"], result["test"]["auc"]);
  EXPECT_NEAR(loaded["logloss"], result["test"]["logloss"], 1e-12);
}

INSTANTIATE_TEST_SUITE_P(Each, EveryModel, testing::ValuesIn(for_one_label(model_variants())),
                         variant_name);

// The label is the exclusive or of two fields, so no linear weight says anything about it: a dead
// tower scores 0.5. With `three`, no pair does either, so a factorization machine cannot cover for
// a dead deep part.
std::string parity_log(int64_t rows, uint64_t seed, bool three) {
  Random random(seed);
  std::string text = "label,a,b,c,noise\n";
  for (int64_t row = 0; row < rows; ++row) {
    const uint64_t a = random.below(4);
    const uint64_t b = random.below(4);
    const uint64_t c = random.below(2);
    text +=
        fmt::format("{},{},{},{},{}\n", (a + b + (three ? c : 0)) % 2, a, b, c, random.below(10));
  }
  return text;
}

class Learning : public EveryModel {};

TEST_P(Learning, TheTowerFindsWhatALinearModelCannot) {
  const std::string& name = GetParam().model;
  const bool three = name != "lr" && name != "fm" && name != "fide-shallow" && name != "gru";
  const auto result =
      train(Words{"--data", write("log.csv", parity_log(60'000, 1, three)), "--batch", "64",
                  "--test", write("test.csv", parity_log(2000, 2, three))} +
            small_tower + GetParam().arguments());
  if (name == "lr") {
    EXPECT_LT(result["test"]["auc"], 0.56);
  } else {
    EXPECT_GT(result["test"]["auc"], 0.95);
  }
}

INSTANTIATE_TEST_SUITE_P(Each, Learning, testing::ValuesIn(for_one_label(default_models())),
                         variant_name);

TEST_F(Training, TheDemoLearnsAndPrintsTheBestPossible) {
  const std::string out = run_clickmill({"demo"}).output();
  const auto auc_after = [&](const char* name) {
    return std::stod(out.substr(out.find("AUC ", out.find(name)) + 4));
  };
  EXPECT_GT(auc_after("  FIDE "), 0.70);
  EXPECT_LT(auc_after("  FIDE "), auc_after("best possible"));
}

}  // namespace
}  // namespace clickmill
