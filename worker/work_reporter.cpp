#include "worker/work_reporter.h"

namespace clickmill {

void WorkReporter::spent_on(Activity activity) {
  const Clock::time_point now = Clock::now();
  const double seconds = Seconds(now - std::exchange(charged_at_, now)).count();
  pb::Times& times = *progress_.mutable_times();
  if (activity == Activity::kReading) times.set_reading(times.reading() + seconds);
  if (activity == Activity::kWaiting) times.set_waiting(times.waiting() + seconds);
  if (activity == Activity::kComputing) times.set_computing(times.computing() + seconds);
  if (in_flight_ > 0) times.set_busy(times.busy() + seconds);
  times.set_in_flight(times.in_flight() + seconds * in_flight_);
}

void WorkReporter::add(const Work& work, double loss) {
  --in_flight_;
  pb::Progress& own = unsafe_.emplace_back(work.done);
  own.set_rows(work.batch.rows);
  own.set_loss(loss);
}

void WorkReporter::safe_up_to(int64_t batches) {
  for (; safe_ < batches && !unsafe_.empty(); ++safe_, unsafe_.pop_front()) {
    const pb::Progress& own = unsafe_.front();
    progress_.set_rows(progress_.rows() + own.rows());
    progress_.set_rows_again(progress_.rows_again() + own.rows_again());
    progress_.set_loss(progress_.loss() + own.loss());
    progress_.set_share(progress_.share() + own.share());
    progress_.mutable_marks()->MergeFrom(own.marks());
  }
  // What is safe but not yet reported would be trained again too. But in a long pass, frequent
  // reports from many workers would keep the scheduler busy.
  using namespace std::chrono_literals;
  constexpr double kLeastShare = 0.001;
  constexpr double kCurveStep = 0.02;  // A short job has a learning curve too.
  const auto gap = progress_.share() > kCurveStep    ? 0ms
                   : progress_.share() > kLeastShare ? 30ms
                                                     : 500ms;
  if (progress_.rows() > 0 && charged_at_ - sent_at_ >= gap) send();
}

void WorkReporter::finish() {
  safe_up_to(INT64_MAX);
  send();
}

void WorkReporter::send() {
  pb::Report report;
  *report.mutable_progress() = std::exchange(progress_, {});
  link_.report(std::move(report));
  sent_at_ = charged_at_;
}

}  // namespace clickmill
