#include "worker/training_round.h"

#include <algorithm>
#include <cmath>

#include <glog/logging.h>

#include "worker/work_reporter.h"

namespace clickmill {
namespace {

// A lone worker empties its pipeline at fixed steps, and pauses only there, so that its model does
// not depend on when checkpoints were taken. That is about once a second.
int64_t steps_between_drains(const Tower& tower, int64_t batch_rows) {
  constexpr double kMost = 256;
  const double flops_a_second = tower.on_gpu() ? 1e14 : 2e11;
  return static_cast<int64_t>(std::clamp(
      flops_a_second / (1 + tower.flops_per_row() * static_cast<double>(batch_rows)), 4.0, kMost));
}

// Staleness damping and merging the tower both slow learning down, so with more workers the table's
// rate is raised to make up for it. The exponent and the cap were found by experiment.
float catch_up_of(int workers) {
  return std::min(1.5F, std::pow(static_cast<float>(workers), 0.2F));
}

}  // namespace

bool TrainingRound::run() const {
  using enum WorkReporter::Activity;
  WorkReporter reporter(link);
  const int64_t first_step = tower.steps();
  const auto unpushed = static_cast<int64_t>(tower.steps_at_once() + rows.batches_ahead() - 1);
  int64_t begun = 0;
  int64_t started = 0;
  int active_workers = 1;

  const auto begin = [&](Work& work) {
    reporter.spent_on(kReading);
    // Not before its first batch, which the slow start may hold back for long.
    if (merger != nullptr && begun == 0) merger->refresh();
    active_workers = work.active_workers;
    rows.request(work, {pass.count_occurrences(), hash_of(setup.index(), first_step + begun++),
                        pass.epoch() + work.progress});
    reporter.pulled();
  };
  const auto start = [&](Work& work) {
    const double cluster_epochs = rows.receive(work);
    if (merger != nullptr) merger->before_step();
    // This batch's pull has been answered, so the pushes that were sent before it have been
    // applied.
    const int64_t pushed = started++ - unpushed;
    reporter.safe_up_to(merger != nullptr ? std::min(pushed, merger->merged_steps()) : pushed);
    reporter.spent_on(kWaiting);
    // A batch that was held up takes the rate that the others have come to.
    if (merger != nullptr)
      work.progress = std::clamp(cluster_epochs - pass.epoch(), work.progress, 1.0);
    const double rate = settings.rate_at(pass.epoch(), work.progress);
    rows.start(work, rate, settings.table_scale(rate) * catch_up_of(active_workers));
    reporter.spent_on(kComputing);
  };
  const auto finish = [&](Work& work) {
    StepResults& step = tower.finish_training();
    reporter.spent_on(kComputing);
    rows.push(work, step.gradients);
    if (merger != nullptr) merger->after_step(active_workers, work.progress * pass.steps());
    reporter.spent_on(kWaiting);
    reporter.add(work, step.loss);
  };

  bool paused = false;
  do {
    const int64_t drain_at = begun + steps_between_drains(tower, setup.batch());
    const auto wants_more = [&] { return merger != nullptr ? !link.pausing() : begun < drain_at; };
    paused = reader.pipeline(wants_more, begin, start, finish);
  } while (paused && !link.pausing());
  if (merger != nullptr && begun > 0) {
    merger->finish(active_workers);
    LOG(INFO) << "merged the tower " << merger->merges() << " times in " << begun << " steps";
  }
  rows.flush();
  reporter.spent_on(kWaiting);
  reporter.finish();
  return paused;
}

}  // namespace clickmill
