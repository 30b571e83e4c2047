#include "scheduler/train/default_batch.h"

#include <gtest/gtest.h>

namespace clickmill {
namespace {

TEST(DefaultBatch, ALoneWorkerTakesAFewHundredSteps) {
  EXPECT_EQ(default_batch(1000, 1, false), 16);
  EXPECT_EQ(default_batch(30'000, 1, false), 128);
  EXPECT_EQ(default_batch(600'000, 1, false), 512);
  EXPECT_EQ(default_batch(4e9, 1, false), 1024);
}

TEST(DefaultBatch, WorkersShareTheBatchOfAShortLog) {
  EXPECT_EQ(default_batch(600'000, 2, false), 256);
  EXPECT_EQ(default_batch(600'000, 8, false), 64);
  EXPECT_EQ(default_batch(600'000, 64, false), 64);
  EXPECT_EQ(default_batch(600'000, 8, true), 512);
  EXPECT_EQ(default_batch(4e7, 64, false), 256);
  EXPECT_EQ(default_batch(4e9, 1000, false), 1024);
}

}  // namespace
}  // namespace clickmill
