// A GPU's row cache, against a tower on the CPU that pulls and pushes each batch's rows.

#include <deque>
#include <thread>

#include <gtest/gtest.h>

#include "models/catalog.h"
#include "ps/shard_server.h"
#include "tests/cuda/devices.h"
#include "tests/support/files.h"
#include "tests/support/signatures.h"
#include "worker/training_rows.h"

namespace clickmill {
namespace {

struct CacheCase {
  const char* name;
  const char* model;
  bool lists = false;
  int min_count = 2;
  double l2 = 0;
};

// One server thread, and a worker's part in training on a fixed series of batches.
class CacheTrial {
 public:
  static constexpr int kFields = 3;
  static constexpr int64_t kBatchRows = 300;  // Enough for a key to pass kMostOccurrences.
  static constexpr int kSteps = 40;

  explicit CacheTrial(const CacheCase& test)
      : spec_(tower_spec(test)),
        table_spec_(table_spec(test, spec_)),
        network_(Security{.secret = Network::new_secret(), .encrypted = false}),
        routes_{network_} {
    Channel channel = Channel::listen(network_, "tcp://127.0.0.1:*");
    routes_.addresses = {channel.address()};
    serving_ =
        std::jthread(&ShardServer::serve,
                     &shard_server_.emplace(std::move(channel), std::vector{table_spec_}, 0, 1));
  }
  ~CacheTrial() { network_.interrupt(); }

  // Each pull follows the push before it, as a step's lookups do in a cache.
  void train_on_cpu() {
    Tower tower(spec_);
    TableClient table(routes_, {table_spec_.dim});
    train(tower, *rows_from_servers(tower, table), 0, kSteps, 1);
  }

  // A new cache takes over after every `steps_each`.
  void train_in_caches(Target target, bool backwards, std::optional<uint64_t> bytes,
                       int steps_each) {
    Tower tower(spec_, [&](const Parameters& parameters) {
      return open_backend(target, parameters, Precision::kFp32, backwards);
    });
    RecordClient servers(routes_, table_spec_.dim);
    for (int first = 0; first < kSteps; first += steps_each) {
      const auto cache = tower.make_row_cache({.rules = rules_of(table_spec_),
                                               .batch_rows = kBatchRows,
                                               .fields = kFields,
                                               .most_bytes = bytes});
      ASSERT_NE(cache, nullptr);
      train(tower, *rows_from_cache(tower, *cache, servers), first, first + steps_each,
            RowCache::kMostBatches);
    }
  }

  // What a checkpoint would hold: what is counted, and what is computed.
  struct Saved {
    std::vector<uint64_t> counts;
    std::vector<float> numbers;
  };
  Saved saved() {
    const TempDir dir;
    pb::Manifest manifest;
    *manifest.mutable_signature() = spec_.signature;
    *manifest.mutable_shards() = shard_server_->save(dir.path()).shards();
    const Checkpoint checkpoint(dir.path(), manifest);
    Saved all{{}, losses_};
    for (int shard = 0; shard < kShards; ++shard) {
      const pb::SavedShard& own = manifest.shards(shard);
      const ShardView view(checkpoint, own);
      const auto words = [&](const pb::Extent& extent) {
        return checkpoint.read<uint32_t>(extent, extent.bytes() / sizeof(uint32_t));
      };
      all.counts.push_back(own.clock());
      std::ranges::copy(words(own.sketch()), std::back_inserter(all.counts));
      for (size_t i = 0; i < own.rows(); ++i) {
        const std::span state = words(own.state()).subspan(3 * i, 3);
        all.counts.insert(all.counts.end(), {view.keys()[i], state[0], words(own.stamps())[i]});
        all.numbers.insert(all.numbers.end(), view.row(i), view.row(i) + table_spec_.dim + 1);
        for (const uint32_t sum : state.last(2))
          all.numbers.push_back(std::log(std::bit_cast<float>(sum)));
      }
    }
    return all;
  }

 private:
  static TowerSpec tower_spec(const CacheCase& test) {
    TowerSpec spec{.model = {.name = test.model, .dim = 5, .width = 9, .depth = 1},
                   .compute = {.precision = Precision::kFp32},
                   .tower = {.optimizer = TowerSettings::Optimizer::kSgd},
                   .training_rows = kBatchRows};
    complete_settings(spec.model);
    spec.signature =
        signature_with({&kCategoryKind, test.lists ? &kListKind : &kCategoryKind, &kCategoryKind});
    fit_signature(spec.model, spec.signature);
    return spec;
  }

  static TableSpec table_spec(const CacheCase& test, const TowerSpec& tower) {
    return {.settings = {.l2 = test.l2, .min_count = test.min_count},
            .dim = static_cast<int>(tower.signature.tables(0).dim()),
            .fields = kFields,
            .seed = 7};
  }

  // Field 0 is nearly constant, field 1 has some frequent values, and field 2 mostly new ones. Some
  // batches are short, and lists grow from step to step.
  void fill(Batch& batch, int step) const {
    Random random(hash_of(step));
    Batcher batcher(spec_.signature, kBatchRows);
    for (int row = step % 7 == 6 ? 100 : 0; row < kBatchRows; ++row) {
      Rows rows{.count = 1};
      const auto skewed = [&] { return hash_of(11, random.below(1 + random.below(500))); };
      rows.keys = {hash_of(12, random.below(20) == 0), skewed(), hash_of(13, random.below(30'000))};
      if (is_list(spec_.signature.features(1))) {
        for (uint64_t left = 1 + random.below(1 + step / 3); left > 0; --left)
          rows.items.push_back(skewed());
        rows.keys[1] = list_range(0, rows.items.size());
      }
      rows.labels = {static_cast<float>(random.below(2))};
      batcher.add(rows, 0);
    }
    batcher.hand_over(batch);
  }

  // With up to `depth` batches under way.
  void train(Tower& tower, TrainingRows& rows, int first, int end, size_t depth) {
    ReadOptions options;
    rows.adapt(options);
    std::deque<Work> under_way;
    size_t started = 0;
    for (int step = first; step < end || !under_way.empty(); under_way.pop_front(), --started) {
      for (; step < end && under_way.size() < depth; ++step) {
        Work& work = under_way.emplace_back(spec_.signature);
        fill(work.batch, step);
        options.prepare(work);
        rows.request(work, {.count_occurrences = step < kSteps - 5, .seed = hash_of(step)});
      }
      for (; started < std::min<size_t>(tower.steps_at_once(), under_way.size()); ++started) {
        rows.receive(under_way[started]);
        rows.start(under_way[started], 0.01, 0.7F);
      }
      StepResults& trained = tower.finish_training();
      losses_.push_back(trained.loss / kBatchRows);
      rows.push(under_way.front(), trained.gradients);
    }
    rows.flush();
  }

  TowerSpec spec_;
  TableSpec table_spec_;
  Network network_;
  ShardRoutes routes_;
  std::optional<ShardServer> shard_server_;
  std::jthread serving_;
  std::vector<float> losses_;
};

using CudaCache = OnTarget<CacheCase>;

TEST_P(CudaCache, LeavesTheTableAsAServerWouldWhateverItHolds) {
  CacheTrial on_cpu(each());
  on_cpu.train_on_cpu();
  const CacheTrial::Saved expected = on_cpu.saved();
  ASSERT_GT(expected.numbers.size(), 1000);

  CacheTrial roomy(each());
  roomy.train_in_caches(target(), false, std::nullopt, CacheTrial::kSteps);
  const CacheTrial::Saved ours = roomy.saved();
  EXPECT_TRUE(ours.counts == expected.counts);
  // One update moves a number by about 0.01, and the two differ only in the order of their sums.
  EXPECT_THAT(ours.numbers, testing::Pointwise(testing::FloatNear(1e-4), expected.numbers));

  // The least that is taken, which fills up; and then caches that start cold, as after --resume.
  constexpr uint64_t kLeastSlots = 4 * RowCache::kMostBatches * 301 * CacheTrial::kFields;
  const uint64_t least_bytes = kLeastSlots * (each().model == std::string("lr") ? 44 : 64);
  for (const int steps_each : {CacheTrial::kSteps, 4}) {
    CacheTrial tight(each());
    tight.train_in_caches(target(), true, least_bytes, steps_each);
    const CacheTrial::Saved again = tight.saved();
    EXPECT_TRUE(again.counts == ours.counts) << steps_each;
    EXPECT_TRUE(again.numbers == ours.numbers) << steps_each;
  }
}

INSTANTIATE_TEST_SUITE_P(
    Each, CudaCache,
    testing::Combine(kTargets,
                     testing::Values(CacheCase{"deepfm", "deepfm"}, CacheCase{"lists", "fm", true},
                                     CacheCase{"no_vectors", "lr", false, 1},
                                     CacheCase{"no_weights", "dnn", false, 3, 0.1})),
    [](const auto& each) {
      return name_of(std::get<0>(each.param)) + "_" + std::get<1>(each.param).name;
    });

}  // namespace
}  // namespace clickmill
