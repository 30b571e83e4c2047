#include "worker/tower_merger.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <ctime>

#include "base/error.h"

namespace clickmill {
namespace {

// A pull never waits long behind one part, and every shard server gets as much of the tower, unless
// that would be too little to be worth a message.
int64_t part_floats(int64_t floats, int shard_servers) {
  constexpr int64_t kLeast = 1 << 11;
  constexpr int64_t kMost = 1 << 16;
  const int64_t parts =
      shard_servers * std::max<int64_t>(1, ceil_div(floats, shard_servers * kMost));
  return std::max(kLeast, ceil_div(floats, parts));
}

// On a busy host the wall clock would make merges look dear, just when they matter most.
Seconds thread_time() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

TowerMerger::TowerMerger(const ShardRoutes& routes, Tower& tower, int least_interval)
    : shard_servers_(routes),
      backend_(tower.backend()),
      buffer_(backend_.make_merge_buffer()),
      on_gpu_(tower.on_gpu()),
      least_interval_(least_interval),
      trained_size_(tower.parameters().trained_size()),
      part_starts_{0} {
  const int64_t longest = part_floats(trained_size_, shard_servers_.size());
  for (const int64_t end : {trained_size_, tower.parameters().arena_size()}) {
    while (part_starts_.back() < end)
      part_starts_.push_back(std::min(part_starts_.back() + longest, end));
  }
}

std::span<float> TowerMerger::part_of(std::span<float> tower, int64_t part) const {
  return tower.subspan(part_starts_[part], part_starts_[part + 1] - part_starts_[part]);
}

void TowerMerger::send_part(pb::TableRequest::Kind kind, std::span<float> tower, int64_t part,
                            float scale) {
  const std::span<float> values = part_of(tower, part);
  shard_servers_.send(shard_server_for(part), kind, part,
                      {RawFrame(values.data(), values.size_bytes())}, scale);
}

void TowerMerger::receive_parts(std::span<float> tower) {
  for (int64_t part = 0; part < parts(); ++part) {
    Channel& shard_server = shard_servers_[shard_server_for(part)];
    const Packet answer = shard_server.receive();
    const std::span<float> values = part_of(tower, part);
    if (answer.frames[0].size() != values.size_bytes())
      throw failure("the server at {} sent a tower of the wrong size", shard_server.address());
    std::memcpy(values.data(), answer.frames[0].data(), values.size_bytes());
  }
}

void TowerMerger::publish() {
  const std::span<float> weights = buffer_->values();
  backend_.read(Arena::kWeights, 0, weights);
  for (int64_t part = 0; part < parts(); ++part)
    send_part(pb::TableRequest::SET_TOWER, weights, part, 1);
  shard_servers_.flush();
}

void TowerMerger::refresh() {
  for (int64_t part = 0; part < parts(); ++part)
    shard_servers_.send(shard_server_for(part), pb::TableRequest::MERGE_TOWER, part);
  const std::span<float> merged = buffer_->values();
  receive_parts(merged);
  backend_.write(Arena::kWeights, 0, merged);
  buffer_->take_change();  // So that the next one counts from here.
  sent_steps_ = merged_steps_ = merges_ = 0;
  sent_at_ = Clock::now();
  cost_ = {};
  cluster_steps_sent_at_.reset();
}

// Replaces the change with the merged tower, and returns the CPU time that it took.
Seconds TowerMerger::exchange(std::span<float> change, int active_workers) {
  const Seconds start = thread_time();
  const auto workers = static_cast<float>(active_workers);
  for (int64_t part = 0; part < parts(); ++part) {
    part_starts_[part] < trained_size_
        ? send_part(pb::TableRequest::MERGE_TOWER, change, part, 1 / std::sqrt(workers))
        : send_part(pb::TableRequest::AVERAGE_TOWER, change, part, 1 / workers);
  }
  receive_parts(change);
  return thread_time() - start;
}

void TowerMerger::begin_merge(int active_workers) {
  sent_at_ = Clock::now();
  const Seconds start = thread_time();
  buffer_->take_change();
  cost_so_far_ = thread_time() - start;
  cost_ = std::max(cost_, cost_so_far_);
  stage_ = Stage::kCopyToHost;
  merging_workers_ = active_workers;
  sent_steps_ += std::exchange(steps_, 0);
  advance(false);
}

void TowerMerger::advance(bool wait) {
  if (stage_ == Stage::kCopyToHost && (wait || buffer_->is_ready())) {
    exchanged_ = std::async(std::launch::async, &TowerMerger::exchange, this, buffer_->values(),
                            merging_workers_);
    stage_ = Stage::kServers;
  }
  if (stage_ == Stage::kServers &&
      (wait || exchanged_.wait_for(Seconds(0)) == std::future_status::ready)) {
    const Seconds exchanging = exchanged_.get();
    if (!on_gpu_) cost_so_far_ += exchanging;  // Its thread took a core from the tower.
    buffer_->give_merged();
    stage_ = Stage::kCopyToDevice;
  }
  if (stage_ != Stage::kCopyToDevice || !(wait || buffer_->is_ready())) return;
  const Seconds start = thread_time();
  buffer_->adopt_merged();
  cost_ = cost_so_far_ + thread_time() - start;
  stage_ = Stage::kIdle;
  merged_steps_ = sent_steps_;
  ++merges_;
}

void TowerMerger::after_step(int active_workers, double cluster_steps) {
  // The servers and the sockets spend about as much again as this worker does.
  constexpr int kCostMultiple = 20;
  if (!cluster_steps_sent_at_) cluster_steps_sent_at_ = cluster_steps;
  // A slow worker's tower grows stale by the others' steps, and not by its own.
  const double steps =
      std::max<double>(++steps_, (cluster_steps - *cluster_steps_sent_at_) / active_workers);
  if (steps < least_interval_ || Clock::now() - sent_at_ < kCostMultiple * cost_) return;
  // A CPU that waits lends its cores to the servers. A GPU would only stand idle, so it trains on,
  // until its tower would drift far enough from the others' to cost accuracy.
  constexpr int kMostIntervals = 10;
  advance(/*wait=*/!on_gpu_ || steps >= kMostIntervals * least_interval_);
  if (stage_ != Stage::kIdle) return;
  begin_merge(active_workers);
  cluster_steps_sent_at_ = cluster_steps;
}

void TowerMerger::finish(int active_workers) {
  advance(true);
  if (steps_ == 0) return;
  begin_merge(active_workers);
  advance(true);
}

}  // namespace clickmill
