#include "inference/tower.h"

#include <atomic>
#include <cstdlib>
#include <new>

#include "data/batch/key_deduplicator.h"
#include "models/catalog.h"
#include "tests/support/files.h"
#include "tests/support/signatures.h"

namespace {

std::atomic<int64_t> allocations = 0;

}  // namespace

void* operator new(size_t bytes) {
  ++allocations;
  if (void* memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}
__attribute__((noinline)) void operator delete(void* memory) noexcept { std::free(memory); }
__attribute__((noinline)) void operator delete(void* memory, size_t /*bytes*/) noexcept {
  std::free(memory);
}

namespace clickmill {
namespace {

// The allocations of one step after the first.
int64_t allocations_in_a_step(ModelSettings model) {
  complete_settings(model);
  TowerSpec spec{.model = model, .training_rows = 512, .threads = 2};
  spec.signature = signature_with(std::vector(40, &kCategoryKind));
  fit_signature(model, spec.signature);
  Rows rows{.count = 1, .labels = {1}};
  for (Key key = 0; key < 40; ++key) rows.keys.push_back(key);
  Batcher batcher(spec.signature, 512);
  batcher.add(rows, 0);
  Batch batch;
  batcher.hand_over(batch);
  KeyDeduplicator(spec.signature).deduplicate(batch);
  Tower tower(spec);
  std::vector<KeyRows> values(1);
  values[0].resize(batch.keys[0].keys.size(), model.dim.value_or(0));
  const auto step = [&] {
    tower.start_training(batch, values, 1e-3);
    tower.finish_training();
  };
  step();
  const int64_t before = allocations;
  step();
  return allocations - before;
}

// oneDNN makes a few small objects of its own in each product, so the count is taken where there is
// none.
TEST(Tower, ASteadyStepAllocatesNothing) {
  EXPECT_EQ(allocations_in_a_step({.name = "lr"}), 0);
  EXPECT_EQ(allocations_in_a_step({.name = "fm"}), 0);
}

TEST(Tower, EachScheduleHasItsShape) {
  TowerSettings settings{.rate = 0.5, .final_rate = 0.1, .decay_epochs = 4};
  EXPECT_DOUBLE_EQ(settings.rate_at(3, 0.4), 0.5);
  EXPECT_DOUBLE_EQ(settings.rate_at(3, 0.75), 0.3);
  settings.schedule = TowerSettings::Schedule::kExponential;
  EXPECT_DOUBLE_EQ(settings.rate_at(2, 0.9), 0.1 + 0.4 * std::exp(-0.5));
  settings.schedule = TowerSettings::Schedule::kConstant;
  EXPECT_DOUBLE_EQ(settings.rate_at(9, 1), 0.5);
}

}  // namespace
}  // namespace clickmill
