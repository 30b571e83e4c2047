#include "worker/tower_merger.h"

#include <algorithm>
#include <cmath>
#include <ctime>

#include "core/base/error.h"

namespace clickmill {
namespace {

// A pull never waits long behind one part, and every lane gets as much of the tower, unless that
// would be too little to be worth a message.
int64_t part_floats(int64_t floats, int lanes) {
  constexpr int64_t kLeast = 1 << 11;
  constexpr int64_t kMost = 1 << 16;
  const int64_t parts = lanes * std::max<int64_t>(1, ceil_div(floats, lanes * kMost));
  return std::max(kLeast, ceil_div(floats, parts));
}

// On a busy host the wall clock would make merges look dear, just when they matter most.
Seconds thread_time() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

TowerMerger::TowerMerger(const LaneRoutes& routes, Tower& tower, int least_interval)
    : lanes_(routes),
      backend_(tower.backend()),
      least_interval_(least_interval),
      trained_size_(tower.parameters().trained_size()),
      part_starts_{0},
      base_(tower.parameters().arena_size()),
      scratch_(part_floats(trained_size_, lanes_.size())) {
  for (const int64_t end : {trained_size_, std::ssize(base_)}) {
    while (part_starts_.back() < end) {
      part_starts_.push_back(std::min(part_starts_.back() + std::ssize(scratch_), end));
    }
  }
}

std::span<float> TowerMerger::base_of(int64_t part) {
  return std::span(base_).subspan(part_starts_[part], part_starts_[part + 1] - part_starts_[part]);
}

std::span<float> TowerMerger::read_weights(int64_t part) {
  const std::span weights = std::span(scratch_).first(base_of(part).size());
  backend_.read(Arena::kWeights, part_starts_[part], weights);
  return weights;
}

void TowerMerger::publish() {
  for (int64_t part = 0; part < parts(); ++part) {
    const std::span<float> weights = read_weights(part);
    lanes_.send(lane_for(part), pb::TableRequest::SET_TOWER, part,
                {RawFrame(weights.data(), weights.size_bytes())});
  }
  lanes_.flush();
}

void TowerMerger::refresh() {
  // From zeros, the answer arrives exactly, so all workers score with the same bits.
  std::ranges::fill(base_, 0.0F);
  backend_.write(Arena::kWeights, 0, base_);
  for (int64_t part = 0; part < parts(); ++part) {
    lanes_.send(lane_for(part), pb::TableRequest::MERGE_TOWER, part);
  }
  awaited_ = parts();
  sent_steps_ = 0;
  take_answers(true, /*with_statistics=*/true);
  sent_at_ = Clock::now();
  cost_ = {};
  cluster_steps_sent_at_.reset();
}

void TowerMerger::send_change(int active_workers) {
  sent_at_ = Clock::now();
  const Seconds start = thread_time();
  const auto workers = static_cast<float>(active_workers);
  for (int64_t part = 0; part < parts(); ++part) {
    const int lane = lane_for(part);
    const std::span<float> weights = read_weights(part);
    if (holds_statistics(part)) {
      lanes_.send(lane, pb::TableRequest::AVERAGE_TOWER, part,
                  {RawFrame(weights.data(), weights.size_bytes())}, 1 / workers);
      continue;
    }
    const std::span<float> base = base_of(part);
    RawFrames frames = {RawFrame(base.size_bytes())};
    void* change = frames[0].data();
    for (size_t i = 0; i < base.size(); ++i) {
      write_at(change, i, weights[i] - std::exchange(base[i], weights[i]));
    }
    lanes_.send(lane, pb::TableRequest::MERGE_TOWER, part, std::move(frames),
                1 / std::sqrt(workers));
  }
  awaited_ = parts();
  sent_steps_ += std::exchange(steps_, 0);
  cost_ = thread_time() - start;
}

void TowerMerger::take_answers(bool wait, bool with_statistics) {
  for (; awaited_ > 0; --awaited_) {
    const int64_t part = parts() - awaited_;
    Channel& lane = lanes_[lane_for(part)];
    const std::optional<Packet> answer =
        wait ? lane.receive() : lane.receive(std::chrono::milliseconds(0));
    if (!answer) return;
    if (holds_statistics(part) && !with_statistics) continue;
    const Seconds start = thread_time();
    const std::span<float> weights = read_weights(part);
    const std::span<float> base = base_of(part);
    if (answer->frames[0].size() != base.size_bytes()) {
      throw failure("the server at {} sent a tower of the wrong size", lane.address());
    }
    const void* merged = answer->frames[0].data();
    for (size_t i = 0; i < base.size(); ++i) {
      const float unsent = weights[i] - base[i];
      base[i] = read_at<float>(merged, i);
      weights[i] = base[i] + unsent;
    }
    backend_.write(Arena::kWeights, part_starts_[part], weights);
    cost_ += thread_time() - start;
  }
  merged_steps_ = sent_steps_;
}

void TowerMerger::after_step(int active_workers, double cluster_steps) {
  // The servers and the sockets spend about as much again as this thread does.
  constexpr int kCostMultiple = 20;
  if (!cluster_steps_sent_at_) cluster_steps_sent_at_ = cluster_steps;
  // A slow worker's tower grows stale by the others' steps, and not by its own.
  const double steps =
      std::max<double>(++steps_, (cluster_steps - *cluster_steps_sent_at_) / active_workers);
  if (steps < least_interval_ || Clock::now() - sent_at_ < kCostMultiple * cost_) return;
  take_answers(true);
  send_change(active_workers);
  cluster_steps_sent_at_ = cluster_steps;
}

void TowerMerger::finish(int active_workers) {
  take_answers(true);
  if (steps_ == 0) return;
  send_change(active_workers);
  take_answers(true);
}

}  // namespace clickmill
