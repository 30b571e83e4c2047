#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ps/lane_links.h"
#include "worker/tower.h"

namespace clickmill {

// Keeps several workers' towers together. Each steps its own copy, and now and then sends the
// servers its change; they add change / sqrt(workers) and answer with the merged tower. Running
// statistics are averaged instead, since a sum of changes could make a variance negative.
// Training goes on meanwhile, and what it changed in that time is kept on top of the answer.
class TowerMerger {
 public:
  TowerMerger(const LaneRoutes& routes, Tower& tower, int least_interval);

  // Makes this worker's tower the merged one.
  void publish();
  // Takes the merged tower. This worker must have nothing left to send.
  void refresh();
  // Takes any answers that have come.
  void before_step() { take_answers(false); }
  // `cluster_steps` is about how many all workers have taken in this epoch.
  void after_step(int active_workers, double cluster_steps);
  // Returns once every step of this worker is in the merged tower.
  void finish(int active_workers);
  // How many of those since refresh() are.
  int64_t merged_steps() const { return merged_steps_; }

 private:
  int64_t parts() const { return std::ssize(part_starts_) - 1; }
  int lane_for(int64_t part) const { return static_cast<int>(part % lanes_.size()); }
  std::span<float> base_of(int64_t part);
  std::span<float> read_weights(int64_t part);
  void send_change(int active_workers);
  void take_answers(bool wait, bool with_statistics = false);
  bool holds_statistics(int64_t part) const { return part_starts_[part] >= trained_size_; }

  LaneLinks lanes_;
  Backend& backend_;
  int least_interval_;
  int64_t trained_size_;
  std::vector<int64_t> part_starts_;  // No part holds both weights and statistics.
  std::vector<float> base_;           // The weights, less the change that is still to be sent.
  std::vector<float> scratch_;
  int64_t awaited_ = 0;  // How many parts, the last ones, have not been answered.
  int steps_ = 0;        // Since the last change was sent.
  int64_t sent_steps_ = 0;
  int64_t merged_steps_ = 0;
  Clock::time_point sent_at_;
  std::optional<double> cluster_steps_sent_at_;
  Seconds cost_{};  // Of the last merge, in this thread's CPU time.
};

}  // namespace clickmill
