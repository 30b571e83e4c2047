#include "scheduler/train/epoch.h"

#include "metrics/tallies.h"
#include "scheduler/dispatch/dispatcher.h"

namespace clickmill {

Epoch::Epoch(Cluster& cluster, const Dataset& rows, uint64_t seed, const SlowStart& slow_start,
             pb::TrainerState& trainer_state, RunLog& log)
    : cluster_(cluster),
      rows_(rows),
      slow_start_(slow_start),
      state_(trainer_state),
      log_(log),
      tracker_(rows.chunks(static_cast<int64_t>(trainer_state.cursor().chunk_rows()), seed,
                           trainer_state.cursor().stretches() != 0),
               trainer_state.cursor()) {}

std::optional<pb::Assignment> Epoch::assign_to(const Member& worker, int seniority) {
  const int active = slow_start_.active_of(cluster_.workers(), tracker_.assigned());
  pb::Assignment assignment;
  // Active workers get chunks even while pausing, since a lone worker pauses only at fixed steps.
  if (!tracker_.has_chunk() || (seniority >= active && pausing_)) return assignment;
  if (seniority >= active) return std::nullopt;
  *assignment.mutable_chunk() = tracker_.assign(worker.id);
  assignment.set_active_workers(active);
  return assignment;
}

void Epoch::take_progress(const Member& worker, const pb::Progress& progress) {
  for (const pb::ChunkMark& mark : progress.marks()) tracker_.mark(worker.id, mark);
  log_.advance(progress);
  pb::DataCursor& cursor = *state_.mutable_cursor();
  cursor.set_rows(cursor.rows() + progress.rows());
  cursor.set_loss(cursor.loss() + progress.loss());
  cursor.set_share(cursor.share() + progress.share());
  state_.set_rows(state_.rows() + progress.rows());
  state_.set_rows_again(state_.rows_again() + progress.rows_again());
  state_.set_busy_seconds(state_.busy_seconds() + progress.times().busy());
  state_.set_in_flight_seconds(state_.in_flight_seconds() + progress.times().in_flight());
  add_to(*state_.mutable_curve(), progress.rows(), progress.loss());
  auto& all = *state_.mutable_times();
  const auto found = std::ranges::find(all, worker.name(), &pb::Times::worker);
  pb::Times& times = found == all.end() ? *all.Add() : *found;
  times.set_worker(worker.name());
  times.set_rows(times.rows() + progress.rows());
  times.set_reading(times.reading() + progress.times().reading());
  times.set_waiting(times.waiting() + progress.times().waiting());
  times.set_computing(times.computing() + progress.times().computing());
}

void Epoch::run_round(const std::function<bool()>& should_pause) {
  cluster_.regroup();
  const Clock::time_point start = Clock::now();
  Members& members = cluster_.members();
  pb::Pass pass;
  pass.set_task(pb::Job::TRAIN);
  pass.set_epoch(state_.epochs());
  pass.set_count_occurrences(state_.epochs() == 0 && state_.counts_occurrences());
  pass.set_steps(slow_start_.steps_per_epoch);
  pausing_ = false;
  const auto on_report = [&](const Member& worker, const pb::Report& report) {
    if (report.has_progress()) take_progress(worker, report.progress());
    if (report.has_bad_rows())
      rows_.count_bad_rows(report.bad_rows(), *state_.mutable_cursor()->mutable_bad_rows());
    if (report.has_reply())
      tracker_.release(worker.id, report.reply().paused() ? ChunkTracker::End::kPaused
                                                          : ChunkTracker::End::kFinished);
  };
  const auto on_turn = [&] {
    if (pausing_ || !(should_pause() || cluster_.wants_regrouping())) return;
    pausing_ = true;
    pb::Command pause;
    pause.set_pause(true);
    for (const Member& worker : members.of(pb::Hello::WORKER)) members.tell(worker, pause);
  };
  run_pass(members, pass, std::bind_front(&Epoch::assign_to, this),
           {on_report,
            [&](const Member& worker) { tracker_.release(worker.id, ChunkTracker::End::kLost); },
            on_turn});
  const double seconds = Seconds(Clock::now() - start).count();
  state_.set_seconds(state_.seconds() + seconds);
  state_.mutable_cursor()->set_seconds(state_.cursor().seconds() + seconds);
  tracker_.write_to(*state_.mutable_cursor());
}

}  // namespace clickmill
