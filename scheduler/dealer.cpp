#include "scheduler/dealer.h"

#include <algorithm>

namespace clickmill {

Dealer::Dealer(Members& members, ChunkSource chunks, Gate gate)
    : members_(members), gate_(std::move(gate)), active_(members.count(pb::Hello::WORKER)) {
  planner_ = std::jthread([this, chunks = std::move(chunks)] {
    try {
      while (std::optional<pb::Chunk> chunk = chunks()) {
        if (!planned_.push(std::move(*chunk))) return;
      }
      planned_.close();
    } catch (...) {
      planned_.close(std::current_exception());
    }
  });
}

void Dealer::deal() {
  while (!waiting_.empty()) {
    if (!next_) next_ = planned_.pop();
    // Those that joined last go first, or the first worker might take every chunk of a short log.
    const auto taker = std::find_if(waiting_.rbegin(), waiting_.rend(), [&](const auto& waiter) {
      return !next_ || gate_(waiter.first, *next_);
    });
    if (taker == waiting_.rend()) return;
    const auto asked = waiting_.extract(taker->first);
    pb::Deal deal;
    if (next_) {
      active_.at(asked.key()) = true;
      *deal.mutable_chunk() = *std::exchange(next_, std::nullopt);
      deal.set_active_workers(std::ranges::count(active_, true));
    }
    members_.answer(asked.mapped(), deal);
  }
}

SlowStart::SlowStart(int workers, double steps_per_epoch, bool first_epoch) {
  constexpr double kLeastStepsEach = 64;
  constexpr double kLongestRampSteps = 4000;
  useful_workers =
      static_cast<int>(std::clamp<double>(steps_per_epoch / kLeastStepsEach, 1, workers));
  ramp = first_epoch ? std::min(0.1, kLongestRampSteps / steps_per_epoch) : 0;
}

}  // namespace clickmill
