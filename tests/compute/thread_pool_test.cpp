#include "compute/cpu/thread_pool.h"

#include <gtest/gtest.h>

namespace clickmill {
namespace {

TEST(ThreadPool, DoesEachPartOnceAndOnAThreadOfItsOwnBeforeItReturns) {
  const cpu::ThreadPool pool(5);
  const auto run_many = [&] {
    for (int64_t parts = 1; parts < 400; ++parts) {
      std::vector<std::atomic<int>> done(parts % 23 + 1);
      std::vector<std::atomic<int>> busy(pool.threads());
      pool.run(std::ssize(done), [&](int64_t part, int thread) {
        EXPECT_EQ(++busy.at(thread), 1);
        ++done.at(part);
        --busy[thread];
      });
      for (const auto& times : done) EXPECT_EQ(times, 1);
    }
  };
  run_many();
  pool.standing_by(run_many);
}

}  // namespace
}  // namespace clickmill
