#pragma once

#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <string>

#include "base/os/liveness.h"
#include "metrics/column_shares.h"

namespace clickmill {

// What /metrics shows. Any thread may count.
class Counters {
 public:
  void count_request(int status, Seconds taken);
  // In Prometheus's text format.
  std::string text(const std::vector<ColumnShares>& columns) const;

  std::atomic<uint64_t> rows = 0;
  std::atomic<uint64_t> batches = 0;
  std::atomic<uint64_t> swaps = 0;
  std::atomic<uint64_t> failed_swaps = 0;

 private:
  static constexpr std::array kBounds = {0.00025, 0.0005, 0.001, 0.002, 0.005, 0.01,
                                         0.025,   0.05,   0.1,   0.5,   2.5,   10.0};

  mutable std::mutex mutex_;
  std::map<int, uint64_t> by_status_ = {{200, 0}};
  std::array<uint64_t, kBounds.size()> within_{};
  uint64_t requests_ = 0;
  double seconds_ = 0;
};

}  // namespace clickmill
