#include "worker/tower_merger.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <ctime>
#include <deque>

#include "base/error.h"

namespace clickmill {
namespace {

// A pull never waits long behind one part, and every server gets as much of the tower, unless
// that would be too little to be worth a message.
int64_t part_floats(int64_t floats, int64_t servers) {
  constexpr int64_t kLeast = 1 << 11;
  constexpr int64_t kMost = 1 << 16;
  const int64_t parts = servers * std::max<int64_t>(1, ceil_div(floats, servers * kMost));
  return std::max(kLeast, ceil_div(floats, parts));
}

// On a busy host the wall clock would make merges look dear, just when they matter most.
Seconds thread_time() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

TowerMerger::TowerMerger(const ServerRoutes& routes, Tower& tower, int least_interval)
    : servers_(routes),
      backend_(tower.backend()),
      buffer_(backend_.make_merge_buffer()),
      on_gpu_(tower.on_gpu()),
      least_interval_(least_interval),
      trained_size_(tower.parameters().trained_size()),
      part_starts_{0} {
  const int64_t longest = part_floats(trained_size_, std::ssize(routes.servers));
  for (const int64_t end : {trained_size_, tower.parameters().arena_size()}) {
    while (part_starts_.back() < end)
      part_starts_.push_back(std::min(part_starts_.back() + longest, end));
  }
  // Parts go round the servers, and on each server round its shard servers.
  for (size_t round = 0; std::ssize(shard_server_of_) < parts(); ++round) {
    int first = 0;
    for (const pb::ServerEndpoints& server : routes.servers) {
      shard_server_of_.push_back(first + static_cast<int>(round % server.threads_size()));
      first += server.threads_size();
    }
  }
}

std::span<float> TowerMerger::part_of(std::span<float> tower, int64_t part) const {
  return tower.subspan(part_starts_[part], part_starts_[part + 1] - part_starts_[part]);
}

void TowerMerger::exchange_parts(
    std::span<float> tower, bool with_values,
    const std::function<void(int64_t part, pb::Operation&)>& describe) {
  // A few parts are under way on each link, which hides the network and bounds the buffers.
  constexpr size_t kInFlight = 4;
  static_assert(kInFlight <= Requester::kMostInFlight);
  std::vector<std::deque<std::span<float>>> awaited(servers_.links().size());
  const auto receive = [&](size_t link) {
    const std::span<float> values = awaited[link].front();
    awaited[link].pop_front();
    const std::span<const std::string_view> answers = servers_.links()[link].receive();
    if (values.empty()) return;
    if (answers.size() != 1 || answers[0].size() != values.size_bytes()) {
      throw failure("the server at {} sent a tower of the wrong size",
                    servers_.links()[link].address());
    }
    std::memcpy(values.data(), answers[0].data(), values.size_bytes());
  };
  for (int64_t part = 0; part < parts(); ++part) {
    const ServerLinks::Route route = servers_.route(shard_server_of_[part]);
    if (awaited[route.link].size() == kInFlight) receive(route.link);
    const std::span<float> values = part_of(tower, part);
    pb::Operation operation;
    operation.set_shard_server(route.shard_server);
    operation.set_id(part);
    operation.set_bytes(with_values ? values.size_bytes() : 0);
    describe(part, operation);
    ServerLink& link = servers_.links()[route.link];
    std::memcpy(link.add(operation, values.size_bytes()), values.data(), operation.bytes());
    link.send();
    awaited[route.link].push_back(operation.kind() == pb::Operation::SET_TOWER ? values.first(0)
                                                                               : values);
  }
  for (size_t link = 0; link < awaited.size(); ++link) {
    while (!awaited[link].empty()) receive(link);
  }
}

void TowerMerger::publish() {
  const std::span<float> weights = buffer_->values();
  backend_.read(Arena::kWeights, 0, weights);
  exchange_parts(weights, /*with_values=*/true, [](int64_t /*part*/, pb::Operation& operation) {
    operation.set_kind(pb::Operation::SET_TOWER);
  });
}

void TowerMerger::refresh() {
  const std::span<float> merged = buffer_->values();
  exchange_parts(merged, /*with_values=*/false, [](int64_t /*part*/, pb::Operation& operation) {
    operation.set_kind(pb::Operation::MERGE_TOWER);
  });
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
  exchange_parts(change, /*with_values=*/true, [&](int64_t part, pb::Operation& operation) {
    const bool trained = part_starts_[part] < trained_size_;
    operation.set_kind(trained ? pb::Operation::MERGE_TOWER : pb::Operation::AVERAGE_TOWER);
    operation.set_scale(1 / (trained ? std::sqrt(workers) : workers));
  });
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
  // A young tower moves fast, and copies that drift apart then learn features that do not add up.
  // So whatever merges cost, the interval is a small part of the steps taken so far.
  constexpr double kLeastIntervals = 50;
  constexpr double kShortestForced = 3;
  const bool overdue =
      steps >= std::max(kShortestForced, static_cast<double>(++steps_taken_) / kLeastIntervals);
  if (!overdue && (steps < least_interval_ || Clock::now() - sent_at_ < kCostMultiple * cost_))
    return;
  // A CPU that waits lends its cores to the servers. A GPU would only stand idle, so it trains on,
  // until its tower would drift far enough from the others' to cost accuracy.
  constexpr int kMostIntervals = 10;
  advance(/*wait=*/!on_gpu_ ||
          steps >= kMostIntervals * std::min<double>(least_interval_, kShortestForced));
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
