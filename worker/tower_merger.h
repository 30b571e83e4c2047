#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "inference/tower.h"
#include "ps/server_links.h"

namespace clickmill {

// Keeps several workers' towers together. Each steps its own copy, and now and then sends the
// servers its change; they add change / sqrt(workers) and answer with the merged tower. Running
// statistics are averaged instead, since a sum of changes could make a variance negative.
// Another thread talks to the servers while training goes on, and what training changed in that
// time is kept on top of the answer.
class TowerMerger {
 public:
  TowerMerger(const ServerRoutes& routes, Tower& tower, int least_interval);

  // Makes this worker's tower the merged one.
  void publish();
  // Takes the merged tower. This worker must have nothing left to send.
  void refresh();
  // Moves a merge on, as far as it can without waiting.
  void before_step() { advance(false); }
  // `cluster_steps` is about how many all workers have taken in this epoch.
  void after_step(int active_workers, double cluster_steps);
  // Returns once every step of this worker is in the merged tower.
  void finish(int active_workers);
  // How many of those since refresh() are.
  int64_t merged_steps() const { return merged_steps_; }
  // How many merges they took.
  int64_t merges() const { return merges_; }

 private:
  // What a merge is waiting for.
  enum class Stage { kIdle, kCopyToHost, kServers, kCopyToDevice };

  int64_t parts() const { return std::ssize(part_starts_) - 1; }
  std::span<float> part_of(std::span<float> tower, int64_t part) const;
  // Sends each part with the kind and scale that `describe` sets, and takes any answer in its
  // place.
  void exchange_parts(std::span<float> tower, bool with_values,
                      const std::function<void(int64_t part, pb::Operation&)>& describe);
  Seconds exchange(std::span<float> change, int active_workers);
  void begin_merge(int active_workers);
  void advance(bool wait);

  ServerLinks servers_;
  std::vector<int> shard_server_of_;  // By part.
  Backend& backend_;
  std::unique_ptr<MergeBuffer> buffer_;
  bool on_gpu_;
  int least_interval_;
  int64_t trained_size_;
  std::vector<int64_t> part_starts_;  // No part holds both weights and statistics.
  Stage stage_ = Stage::kIdle;
  int merging_workers_ = 1;
  int steps_ = 0;  // Since the last change was sent.
  int64_t steps_taken_ = 0;
  int64_t sent_steps_ = 0;
  int64_t merged_steps_ = 0;
  int64_t merges_ = 0;
  Clock::time_point sent_at_;
  std::optional<double> cluster_steps_sent_at_;
  Seconds cost_{};                  // The CPU time that the last merge took from training.
  Seconds cost_so_far_{};           // The same for the merge that is under way.
  std::future<Seconds> exchanged_;  // It is last, so that it waits while the rest still exists.
};

}  // namespace clickmill
