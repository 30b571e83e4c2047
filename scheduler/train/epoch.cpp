#include "scheduler/train/epoch.h"

#include "metrics/tallies.h"
#include "scheduler/dispatch/dispatcher.h"

namespace clickmill {

Epoch::Epoch(Cluster& cluster, const Log& rows, uint64_t seed, const SlowStart& slow_start,
             pb::Standing& standing, RunLog& log)
    : cluster_(cluster),
      rows_(rows),
      slow_start_(slow_start),
      standing_(standing),
      log_(log),
      ledger_(rows.chunks(static_cast<int64_t>(standing.place().chunk_rows()), seed),
              standing.place()) {}

std::optional<pb::Deal> Epoch::deal_to(const Member& worker, int place) {
  const int active = slow_start_.active_of(cluster_.workers(), ledger_.dealt());
  pb::Deal deal;
  // Those that train get chunks even in a pause, which a lone worker makes only at fixed steps.
  if (!ledger_.has_chunk() || (place >= active && pausing_)) return deal;
  if (place >= active) return std::nullopt;
  *deal.mutable_chunk() = ledger_.deal(worker.id);
  deal.set_active_workers(active);
  return deal;
}

void Epoch::take_progress(const Member& worker, const pb::Progress& progress) {
  for (const pb::ChunkMark& mark : progress.marks()) ledger_.mark(worker.id, mark);
  log_.advance(progress);
  pb::Place& place = *standing_.mutable_place();
  place.set_rows(place.rows() + progress.rows());
  place.set_loss(place.loss() + progress.loss());
  place.set_share(place.share() + progress.share());
  standing_.set_rows(standing_.rows() + progress.rows());
  standing_.set_rows_again(standing_.rows_again() + progress.rows_again());
  standing_.set_busy_seconds(standing_.busy_seconds() + progress.times().busy());
  standing_.set_in_flight_seconds(standing_.in_flight_seconds() + progress.times().in_flight());
  add_to(*standing_.mutable_curve(), progress.rows(), progress.loss());
  auto& all = *standing_.mutable_times();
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
  pass.set_epoch(standing_.epochs());
  pass.set_count_sightings(standing_.epochs() == 0 && standing_.counts_sightings());
  pass.set_steps(slow_start_.steps_per_epoch);
  pausing_ = false;
  const auto on_report = [&](const Member& worker, const pb::Report& report) {
    if (report.has_progress()) take_progress(worker, report.progress());
    if (report.has_bad_rows())
      rows_.count_bad_rows(report.bad_rows(), *standing_.mutable_place()->mutable_bad_rows());
    if (report.has_done())
      ledger_.release(worker.id,
                      report.done().paused() ? Ledger::End::kPaused : Ledger::End::kFinished);
  };
  const auto on_turn = [&] {
    if (pausing_ || !(should_pause() || cluster_.wants_regrouping())) return;
    pausing_ = true;
    pb::Order pause;
    pause.set_pause(true);
    for (const Member& worker : members.of(pb::Hello::WORKER)) members.tell(worker, pause);
  };
  run_pass(
      members, pass, std::bind_front(&Epoch::deal_to, this),
      {on_report, [&](const Member& worker) { ledger_.release(worker.id, Ledger::End::kLost); },
       on_turn});
  const double seconds = Seconds(Clock::now() - start).count();
  standing_.set_seconds(standing_.seconds() + seconds);
  standing_.mutable_place()->set_seconds(standing_.place().seconds() + seconds);
  ledger_.write_to(*standing_.mutable_place());
}

}  // namespace clickmill
