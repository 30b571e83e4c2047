#pragma once

#include <deque>

#include "net/role_link.h"
#include "worker/batch_reader.h"

namespace clickmill {

// Tells the scheduler what a worker has done in one round, and where its time went.
class WorkReporter {
 public:
  enum class Activity { kReading, kWaiting, kComputing };

  explicit WorkReporter(RoleLink& link) : link_(link) {}

  // Charges the time since the last call.
  void spent_on(Activity activity);
  void pulled() { ++in_flight_; }
  // A batch is done. It is reported only once it is safe: the servers have its updates, so its
  // rows need not be trained again if this worker dies.
  void add(const Work& work, double loss);
  // The first `batches` of this round are safe.
  void safe_up_to(int64_t batches);
  // All batches are safe.
  void finish();

 private:
  void send();

  RoleLink& link_;
  std::deque<pb::Progress> unsafe_;
  int64_t safe_ = 0;
  int in_flight_ = 0;
  pb::Progress progress_;
  Clock::time_point charged_at_ = Clock::now();
  Clock::time_point sent_at_ = Clock::now();
};

}  // namespace clickmill
