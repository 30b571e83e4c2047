// No setting asks for two tables of one length. So these tests write a signature into an empty
// model, and train on from that.

#include "base/random.h"
#include "inference/predictor.h"
#include "store/manifest.h"
#include "tests/cluster/job.h"

namespace clickmill {
namespace {

class Signature : public Job {
 protected:
  enum Feature { kColour, kSize, kLiked };

  // `liked` is a list of colours. Buying is rare, and has nothing to do with the rest.
  static std::string make_log() {
    std::string text = "label,buy,colour,size,liked\n";
    Random random(3);
    for (int row = 0; row < 4000; ++row) {
      const uint64_t colour = random.below(5);
      const uint64_t size = random.below(7);
      text += fmt::format("{:d},{:d},c{},s{},c{};c{}\n", random.below(12) < colour + size,
                          random.below(10) == 0, colour, size, random.below(5), random.below(5));
    }
    return text;
  }

  Signature() { train(job + Words{"--model", "fm", "--set", "data.ignore=buy", "--out", source}); }

  nlohmann::json train_with(const std::function<void(pb::ModelSignature&)>& change,
                            const Words& more = {}) {
    pb::Manifest manifest = *(original = original.value_or(read_manifest(source)));
    change(*manifest.mutable_signature());
    pb::SavedShard empty;
    for (pb::Extent* extent :
         {empty.mutable_weights(), empty.mutable_state(), empty.mutable_sketch()}) {
      extent->set_file(manifest.shards(0).weights().file());
      extent->set_checksum(hash_bytes(""));
    }
    manifest.clear_shards();
    manifest.clear_data_fingerprint();
    manifest.clear_trained_on();
    for (int i = 0; i < kShards * manifest.signature().tables_size(); ++i) {
      empty.set_table(i / kShards);
      empty.set_shard(i % kShards);
      *manifest.add_shards() = empty;
    }
    write_manifest(source, manifest);
    return train(job + more +
                 Words{"--model", "deepfm", "--init-from", source, "--overwrite", "--test", log});
  }

  static void give_size_a_table(pb::ModelSignature& signature, int dim) {
    pb::Table& table = *signature.add_tables();
    table.set_name("sizes");
    table.set_dim(dim);
    signature.mutable_features(kSize)->set_table(1);
  }

  uint64_t rows_of_table(uint32_t table) const {
    uint64_t rows = 0;
    const pb::Manifest manifest = read_manifest(model);
    for (const pb::SavedShard& shard : manifest.shards())
      rows += shard.table() == table ? shard.rows() : 0;
    return rows;
  }

  Path log = write("log.csv", make_log());
  Path source = dir / "source";
  Words job =
      small_tower + Words{"--data", log, "--workers", "1", "--set", "compute.precision=fp32"};
  std::optional<pb::Manifest> original;
};

TEST_F(Signature, TwoTablesOfOneLengthTrainAsOneDoes) {
  train_with([](pb::ModelSignature& /*signature*/) {});
  const std::vector<double> expected = numbers_in(predict(log));
  train_with([](pb::ModelSignature& signature) { give_size_a_table(signature, 4); },
             {"--servers", "3"});
  EXPECT_EQ(rows_of_table(1), 1 + 7);
  EXPECT_THAT(numbers_in(predict(log)), testing::Pointwise(testing::DoubleNear(1e-5), expected));
}

TEST_F(Signature, TablesOfTwoLengthsAndSharedRowsAreTrainedAndSaved) {
  const double alone = train_with([](pb::ModelSignature& /*signature*/) {})["test"]["auc"];
  EXPECT_EQ(rows_of_table(0), (1 + 5) + (1 + 7) + (1 + 5));
  const auto change = [](pb::ModelSignature& signature) {
    give_size_a_table(signature, 2);
    signature.mutable_features(kLiked)->set_seed(signature.features(kColour).seed());
  };
  EXPECT_GT(train_with(change, {"--servers", "2", "--epochs", "4"})["test"]["auc"], alone - 0.01);
  EXPECT_EQ(rows_of_table(0), 1 + 5);
  EXPECT_EQ(rows_of_table(1), 1 + 7);

  Predictor predictor(MappedTables(std::make_shared<const Checkpoint>(model, read_manifest(model))),
                      {});
  const std::vector<Cell> row = {"c1", "s2", "c0;c4"};
  const Path file = write("row.csv", "colour,size,liked\nc1,s2,c0;c4\n");
  EXPECT_NEAR(predictor.predict({&row, 1})[0], numbers_in(predict(file)).at(0), 1e-6);
  run_clickmill({"export", model, "--out", dir / "export"}).output();
  EXPECT_THAT(read_file(dir / "export/tables.safetensors"),
              testing::HasSubstr(R"("sizes/vectors":{"dtype":"F32","shape":[8,2])"));
}

}  // namespace
}  // namespace clickmill
