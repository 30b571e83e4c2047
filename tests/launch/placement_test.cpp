#include "launch/world.h"
#include "scheduler/dealer.h"
#include "tests/support/files.h"

namespace clickmill {
namespace {

TEST(Placement, RolesGoToEachHostBeforeAnyHostGetsASecond) {
  const Words hosts = {"a", "a", "a", "b", "b", "c"};
  EXPECT_THAT(place_roles(hosts, 3), testing::ElementsAre(0, 3, 5));
  EXPECT_THAT(place_roles(hosts, 7), testing::ElementsAre(0, 3, 5, 1, 4, 2, 0));
}

TEST(SlowStart, WorkersJoinOneByOneAndAShortLogHoldsSomeBack) {
  const auto joined = [](const SlowStart& gate, double progress) {
    pb::Chunk chunk;
    chunk.set_progress_begin(progress);
    int count = 0;
    for (int worker = 0; worker < 8; ++worker) count += gate(worker, chunk) ? 1 : 0;
    return count;
  };
  EXPECT_EQ(joined({8, 10'000, true}, 0), 1);
  EXPECT_EQ(joined({8, 10'000, true}, 0.04), 4);
  EXPECT_EQ(joined({8, 10'000, true}, 0.1), 8);
  EXPECT_EQ(joined({8, 1'000'000, true}, 0.004), 8);
  EXPECT_EQ(joined({8, 10'000, false}, 0), 8);
  EXPECT_EQ(joined({8, 200, true}, 0.9), 3);
}

}  // namespace
}  // namespace clickmill
