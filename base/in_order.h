#pragma once

#include <deque>
#include <functional>
#include <future>

#include "base/os/resources.h"

namespace clickmill {

// Runs tasks on threads of their own, one for each CPU up to `most`, and hands their results to the
// caller's thread in the order in which they were added. A task's error is thrown in its turn.
template <class Result>
class InOrder {
 public:
  explicit InOrder(std::function<void(Result)> use, int most = 32)
      : use_(std::move(use)), most_(std::min(usable_cpus(), most)) {}

  template <class Task>
  void add(Task task) {
    running_.push_back(std::async(std::launch::async, std::move(task)));
    keep_at_most(most_);
  }
  void finish() { keep_at_most(0); }

 private:
  void keep_at_most(size_t count) {
    for (; running_.size() > count; running_.pop_front()) use_(running_.front().get());
  }

  std::function<void(Result)> use_;
  size_t most_;
  std::deque<std::future<Result>> running_;
};

}  // namespace clickmill
