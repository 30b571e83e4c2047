#include <fstream>
#include <numeric>

#include "store/shard_view.h"
#include "tests/ps/tables.h"

namespace clickmill {
namespace {

void step(Table& table, const std::vector<Key>& keys, uint8_t occurrences = 1, float gradient = 0) {
  const Pulled pulled = pull(table, keys, occurrences);
  table.advance_clock();
  table.update(pulled.leases, std::vector(pulled.values.size(), gradient).data());
}

TEST(TagSet, AgreesWithAPlainSetThroughInsertsAndErasures) {
  Random random(1);
  PageArena memory;
  TagSet<uint64_t, 32> tags;
  std::set<Key> plain;
  for (int i = 0; i < 200'000; ++i) {
    const Key key = hash_of(random.below(i < 100'000 ? 20 : 2000));
    uint64_t* entry = tags.find(key, [](uint64_t /*value*/) { return true; });
    ASSERT_EQ(entry != nullptr, plain.erase(key) > 0);
    if (entry == nullptr) plain.insert(key);
    entry != nullptr ? tags.erase(entry) : tags.insert(tags.tag_of(key) | 1, memory);
  }
  EXPECT_EQ(tags.entries().size(), plain.size());
}

// Shards share nothing, so one with its share of a billion values is as full as it would be then.
TEST(LeanTable, OfABillionValuesSeenOnceUnderOnePercentGetARowAndNoSecondOccurrenceIsMissed) {
  Table table(spec_with(0, 2));
  std::vector<Key> keys = keys_from(0, 1'000'000'000 / kShards);
  for (Key& key : keys) key >>= kShardBits;
  const size_t early = pull(table, keys, 1).leases.size();
  EXPECT_LT(early, keys.size() / 100);
  // A key that was admitted early took another key's count.
  EXPECT_GE(pull(table, keys, 1).leases.size(), keys.size() - early);
}

TEST(LeanTable, AtItsBudgetItKeepsTheRowsThatAreUsedAndStillAdmitsNewOnes) {
  TableSpec spec = spec_with(4, 2);
  spec.memory = 1 << 20;
  Table table(spec);
  const std::vector<Key> frequent = keys_from(0, 2000);
  for (uint64_t round = 1; round <= 100; ++round) {
    step(table, frequent);
    step(table, keys_from(round << 20, 1000), 2);
    step(table, keys_from(round << 40, 3000), 1);
  }
  EXPECT_GT(table.evicted(), 80'000);
  EXPECT_EQ(pull(table, frequent).leases.size(), frequent.size());
  const std::vector<Key> fresh = keys_from(5000, 1000);
  step(table, fresh);
  EXPECT_GT(pull(table, fresh, 1).leases.size(), 900);

  const TempDir dir;
  const Checkpoint saved = saved_table(table, dir);
  uint64_t bytes = 0;
  for (const pb::SavedShard& shard : saved.manifest().shards())
    bytes += shard.rows() * (44 + TableBudget::kIndexBytes) +
             shard.sketch().bytes() / 4 * TableBudget::kSketchBytes;
  EXPECT_LE(bytes, spec.memory);
  EXPECT_GT(bytes, spec.memory * 9 / 10);

  spec.memory /= 2;
  Table smaller(spec);
  smaller.load({}, saved, {});
  EXPECT_GT(smaller.evicted(), 0);
  EXPECT_GT(pull(smaller, frequent).leases.size(), frequent.size() * 9 / 10);
}

TEST(LeanTable, AGradientNeverReachesTheRowThatTookItsRowsPlace) {
  for (const auto bits : {TableSettings::Bits::k32, TableSettings::Bits::k16}) {
    TableSpec spec = spec_with(3, 1);
    spec.settings.bits = bits;
    spec.memory = 1;
    Table table(spec);
    const Pulled old = pull(table, keys_from(0, 1000), 1);
    const std::vector<Key> newer = keys_from(1000, 5000);
    pull(table, newer, 1);
    const std::vector<float> before = pull(table, newer).values;
    table.advance_clock();
    table.update(old.leases, std::vector(old.values.size(), 1.0F).data());
    EXPECT_EQ(pull(table, newer).values, before);
  }
}

TEST(LeanTable, StepsTooSmallFor16BitsAddUpAndASavedRowIsExact) {
  TableSpec spec = spec_with(5, 1);
  spec.settings.optimizer = TableSettings::Optimizer::kSgd;
  spec.settings.rate = 1;
  spec.settings.bits = TableSettings::Bits::k16;
  Table table(spec);
  const std::vector<Key> keys = keys_from(0, 200);
  const auto mean = [&] {
    const std::vector<float> values = pull(table, keys).values;
    double sum = 0;
    for (size_t i = 0; i < values.size(); ++i) sum += i % 6 < 5 ? values[i] : 0;
    return sum / 1000;
  };
  step(table, keys, 1, 1.5);
  const double before = mean();
  EXPECT_NEAR(before, -1.5, 0.002);
  for (int i = 0; i < 1000; ++i) step(table, keys, 1, 1e-5);  // A hundredth of the last bit.
  EXPECT_NEAR(mean() - before, -0.01, 5e-4);

  const TempDir dir;
  Table loaded(spec);
  loaded.load({}, saved_table(table, dir), {});
  for (Table* each : {&table, &loaded}) step(*each, keys, 1, 0.3);
  EXPECT_EQ(pull(loaded, keys).values, pull(table, keys).values);
}

TEST(LeanTable, DecayLetsAnOldRowLearnFasterInANewJobOnly) {
  TableSpec spec = spec_with(0, 1);
  spec.settings.linear_rate = 1;
  spec.settings.decay = 0.25;
  Table table(spec);
  step(table, {7}, 1, 4);
  const TempDir dir;
  const auto next_step = [&](bool new_job) {
    Table loaded(spec);
    loaded.load({}, saved_table(table, dir), {.new_job = new_job});
    step(loaded, {7}, 1, 2);
    return pull(loaded, {7}).values[0] - pull(table, {7}).values[0];
  };
  EXPECT_NEAR(next_step(false), -2 / std::sqrt(1 + 16 + 4), 1e-6);
  EXPECT_NEAR(next_step(true), -2 / std::sqrt(1 + 4 + 4), 1e-6);
}

TEST(LeanTable, AShardBeyond4GiBOfItsFileIsRead) {
  Table table(spec_with(2, 1));
  const std::vector<Key> keys = keys_from(0, 5000);
  step(table, keys, 1, 1);
  const TempDir dir;
  pb::Manifest manifest = saved_table(table, dir).manifest();
  const Path path = dir / manifest.shards(0).weights().file();
  const std::string bytes = read_file(path);
  constexpr uint64_t kHole = uint64_t{1} << 32;
  resize_file(write_file(path, ""), kHole);
  std::ofstream(path, std::ios::app) << bytes;
  for (pb::SavedShard& shard : *manifest.mutable_shards()) {
    for (pb::Extent* extent : {shard.mutable_weights(), shard.mutable_state(),
                               shard.mutable_sketch(), shard.mutable_stamps()})
      extent->set_offset(kHole + extent->offset());
  }
  Table loaded(spec_with(2, 1));
  loaded.load({}, Checkpoint(dir.path(), manifest), {});
  EXPECT_EQ(pull(loaded, keys).values, pull(table, keys).values);
}

}  // namespace
}  // namespace clickmill
