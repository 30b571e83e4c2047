#include "launch/placement.h"

#include "scheduler/slow_start.h"
#include "tests/support/files.h"

namespace clickmill {
namespace {

TEST(Placement, RolesGoToEachHostBeforeAnyHostGetsASecond) {
  const Words hosts = {"a", "a", "a", "b", "b", "c"};
  EXPECT_THAT(place_roles(hosts, 3), testing::ElementsAre(0, 3, 5));
  EXPECT_THAT(place_roles(hosts, 7), testing::ElementsAre(0, 3, 5, 1, 4, 2, 0));
}

TEST(Seats, AreCountedOnEachHostAcrossItsRanks) {
  const Words hosts = {"a", "a", "b", "b"};
  const std::vector<int> workers = place_roles(hosts, 8);
  EXPECT_THAT(seats_of_rank(hosts, workers, 0), testing::ElementsAre(0, 2));
  EXPECT_THAT(seats_of_rank(hosts, workers, 3), testing::ElementsAre(1, 3));
}

TEST(SlowStart, WorkersJoinOneByOneAndAShortLogHoldsSomeBack) {
  const SlowStart first{1000, true};
  EXPECT_EQ(first.active_of(4, 0), 1);
  EXPECT_EQ(first.active_of(4, 0.07), 3);
  EXPECT_EQ(first.active_of(4, 0.08), 4);
  EXPECT_EQ((SlowStart{1e6, true}.active_of(4, 0.004)), 4);
  EXPECT_EQ((SlowStart{1000, false}.active_of(4, 0)), 4);
  EXPECT_EQ((SlowStart{130, true}.active_of(4, 0.99)), 2);
}

}  // namespace
}  // namespace clickmill
