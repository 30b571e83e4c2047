#include "launch/placement.h"

#include "scheduler/dispatch/slow_start.h"
#include "scheduler/membership/gpu_assignment.h"
#include "tests/support/files.h"

namespace clickmill {
namespace {

TEST(Placement, RolesGoToEachHostBeforeAnyHostGetsASecond) {
  const Words hosts = {"a", "a", "a", "b", "b", "c"};
  EXPECT_THAT(place_roles(hosts, 3), testing::ElementsAre(0, 3, 5));
  EXPECT_THAT(place_roles(hosts, 7), testing::ElementsAre(0, 3, 5, 1, 4, 2, 0));
}

// A GPU for each letter.
pb::Gpus gpus_named(const std::string& letters) {
  pb::Gpus gpus;
  for (const char letter : letters) gpus.add_uuids(std::string(1, letter));
  return gpus;
}

std::vector<int> workers_on(const Words& hosts, const Words& seen, std::optional<int> count = {},
                            bool mixed = false) {
  std::vector<pb::Gpus> gpus;
  for (const std::string& letters : seen) gpus.push_back(gpus_named(letters));
  return place_gpu_workers(hosts, gpus, count, mixed);
}

TEST(GpuPlacement, EachGpuGetsAWorkerOnARankThatSeesIt) {
  using testing::ElementsAre;
  EXPECT_THAT(workers_on({"a", "a", "b", "b"}, {"p", "q", "r", "s"}), ElementsAre(0, 2, 1, 3));
  EXPECT_THAT(workers_on({"a", "a", "a"}, {"pq", "pq", "pq"}), ElementsAre(0, 1));
  EXPECT_THAT(workers_on({"a", "b"}, {"pqr", "s"}), ElementsAre(0, 1, 0, 0));
  EXPECT_THAT(workers_on({"a", "b"}, {"pq", "rs"}, 2), ElementsAre(0, 1));
  EXPECT_THAT(workers_on({"a", "a"}, {"", "p"}, 2), ElementsAre(1, 1));
}

TEST(GpuPlacement, AMixedJobsOtherWorkersGoToTheEmptiestRanks) {
  EXPECT_THAT(workers_on({"a", "b", "c"}, {"", "pq", ""}, 4, true),
              testing::ElementsAre(1, 1, 0, 2));
}

// The GPU of each worker, or - for the CPU.
std::string assigned(const std::list<Member>& workers) {
  std::string letters;
  for (const Member& each : workers) letters += each.gpu ? each.gpus.uuids(*each.gpu) : "-";
  return letters;
}

TEST(GpuAssignment, TheLeastUsedGpuIsTakenWhateverAWorkerNumbersIt) {
  for (const bool shared : {true, false}) {
    std::list<Member> workers;
    const auto join = [&](int id, const char* seen) {
      workers.push_back({.id = id, .gpus = gpus_named(seen)});
    };
    join(0, "pqr");
    join(1, "p");
    join(2, "qrp");
    assign_gpus(workers, 0, shared);
    EXPECT_EQ(assigned(workers), "qpr");
    workers.pop_front();
    join(3, "prq");
    join(4, "prq");
    assign_gpus(workers, 3, shared);
    EXPECT_EQ(assigned(workers), shared ? "prqp" : "prq-");
  }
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
