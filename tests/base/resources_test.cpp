#include "base/os/resources.h"

#include "base/text/text.h"
#include "tests/support/files.h"

namespace clickmill {
namespace {

TEST(Cpus, TheTightestQuotaOfAnyAncestorCounts) {
  const TempDir root;
  std::filesystem::create_directories(root / "job/task");
  EXPECT_EQ(cgroup_cpu_quota(root.path(), "/job/task"), 0);
  write_file(root / "job/task/cpu.max", "max 100000\n");
  write_file(root / "job/cpu.max", "250000 100000\n");
  write_file(root / "cpu.max", "800000 100000\n");
  EXPECT_EQ(cgroup_cpu_quota(root.path(), "/job/task"), 3);
}

TEST(Sizes, AreReadAsPeopleAndSchedulersWriteThem) {
  for (const char* text : {"2GiB", "2 gib", "2G", "2Gi", "2048MiB", "2.147483648GB"})
    EXPECT_EQ(parse_size(text), uint64_t{2} << 30) << text;
  for (const char* text : {"40", "GiB", "-1G", "2 pages", "1e99G"})
    EXPECT_FALSE(parse_size(text)) << text;
}

TEST(Memory, TheTightestCgroupAboveTheProcessCounts) {
  const TempDir root;
  create_directories(root / "job/task");
  write_file(root / "job/task/memory.max", "max\n");
  EXPECT_EQ(cgroup_memory_limit(root.path(), "/job/task"), UINT64_MAX);
  write_file(root / "job/memory.max", "8589934592\n");
  EXPECT_EQ(cgroup_memory_limit(root.path(), "/job/task"), uint64_t{8} << 30);
  create_directories(root / "memory/job");
  write_file(root / "memory/job/memory.limit_in_bytes", "1000\n");
  EXPECT_EQ(cgroup_memory_limit(root.path(), "/job/task"), 1000);
}

}  // namespace
}  // namespace clickmill
