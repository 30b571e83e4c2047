#include <fmt/format.h>

#include "base/hash.h"
#include "base/os/role_log.h"
#include "base/text/text.h"
#include "data/dataset/bad_rows.h"
#include "metrics/metrics.h"
#include "proto/job_inputs.h"
#include "proto/signature_facts.h"
#include "scheduler/score/scoring_passes.h"
#include "scheduler/tasks.h"
#include "scheduler/train/epoch.h"
#include "scheduler/train/pretrained.h"
#include "scheduler/train/review.h"
#include "scheduler/train/training_plan.h"
#include "scheduler/train/warm_start.h"
#include "store/manifest.h"
#include "store/model_folder.h"

namespace clickmill {
namespace {

class Training {
 public:
  Training(const pb::Job& job, Members& members, RunLog& log)
      : job_(job),
        members_(members),
        log_(log),
        plan_(job),
        last_(plan_.resumed),
        saving_(read_settings<CheckpointSettings>(plan_.settings)) {}

  pb::Outcome run() {
    run_attempts(members_, log_, job_, plan_.worker_setup(), rollbacks_,
                 [&](Cluster& cluster) { attempt(cluster); });
    *outcome_.mutable_model() = plan_.manifest_of(state_.has_best() ? state_.best() : *last_);
    state_.clear_best();
    state_.clear_job();
    *outcome_.mutable_model()->mutable_trainer_state() = state_;
    outcome_.set_keys(key_count(outcome_.model()));
    if (outcome_.has_test()) *outcome_.mutable_model()->mutable_test() = outcome_.test();
    review_model(job_, plan_, outcome_);
    return outcome_;
  }

 private:
  void attempt(Cluster& cluster) {
    begin(cluster);
    for (;;) {
      if (state_.unscored() && plan_.valid_rows) validate(cluster);
      const bool enough = std::cmp_greater_equal(state_.epochs(), *plan_.train.epochs) ||
                          std::cmp_greater_equal(state_.worse_epochs(), plan_.train.patience);
      if (enough && !state_.has_cursor()) break;
      train_epoch(cluster);
    }
    if (state_.has_best() && state_.best().epochs() != state_.epochs()) {
      log_.say(fmt::format("keeping epoch {}, which has the best validation {}",
                           state_.best().epochs(), loss_name(plan_.inferred.signature)));
    }
    if (plan_.test_rows && state_.has_best() &&
        (averaged_ || state_.best().checkpoint() != last_->checkpoint()))
      cluster.load(state_.best(), /*only_scoring=*/true);
    if (plan_.test_rows)
      *outcome_.mutable_test() = evaluate(cluster, *plan_.test_rows, "testing", log_);
  }

  void begin(Cluster& cluster) {
    outcome_.set_flops_per_row(cluster.tower().flops_per_row());
    state_ = last_ ? last_->trainer_state() : pb::TrainerState();
    state_.set_job(job_.id());
    averaged_ = false;
    pb::Reply taken;
    std::vector<std::string> pretrained;
    if (last_) {
      cluster.load(*last_, /*only_scoring=*/false);
    } else {
      if (plan_.source) {
        taken =
            cluster.start_from(plan_.train.init_from, *plan_.source,
                               source_fields(plan_.source->signature(), plan_.inferred.signature));
      }
      pretrained = load_pretrained(plan_.settings, plan_.inferred.signature, cluster);
      state_.set_counts_occurrences(plan_.counts_occurrences());
    }
    saved_at_ = Clock::now();
    log_.record_in(log_folder(job_.model_folder()));
    const bool first = !std::exchange(begun_, true) && !job_.restarted();
    if (first) announce(cluster, taken);
    for (const std::string& line : pretrained) log_.say(line);
    if (last_ || !first) log_.say("carrying on from " + cursor_text());
  }

  void announce(const Cluster& cluster, const pb::Reply& taken) {
    if (!job_.in_study()) plan_.describe_dataset(log_);
    for (const std::string& warning : plan_.warnings) log_.say(warning);
    if (plan_.source && !last_) {
      log_.say(fmt::format("starting from the table of {}, and {} of this tower's {}",
                           plan_.train.init_from, taken.tensors_loaded(),
                           count_of(taken.tensors(), "tensor")));
      for (const std::string& line :
           describe_changes(*plan_.source, plan_.settings, plan_.inferred.signature))
        log_.say(line);
      if (taken.expired() > 0) log_.say(count_of(taken.expired(), "idle key") + " expired");
    }
    log_.say(fmt::format("training {} in batches of {}, on {} and {}",
                         plan_.settings.at("model.name").at(0), *plan_.train.batch,
                         count_of(cluster.workers(), "worker"),
                         count_of(job_.servers(), "server")));
    log_.record(
        "started",
        {{"workers", cluster.workers()}, {"servers", job_.servers()}, {"rows", state_.rows()}});
    if (const int useful = slow_start().useful_of(cluster.workers()); useful < cluster.workers()) {
      log_.say(fmt::format(
          "the log is too short for {} workers without a loss of accuracy, so {} will train",
          cluster.workers(), useful));
    }
  }

  SlowStart slow_start() const {
    return {plan_.training_rows->rows() / *plan_.train.batch, state_.epochs() == 0};
  }

  std::string cursor_text() const {
    if (state_.has_cursor())
      return fmt::format("{:.0f}% of epoch {}", 100 * state_.cursor().share(), state_.epochs() + 1);
    return state_.epochs() == 0 ? "the start" : fmt::format("the end of epoch {}", state_.epochs());
  }

  std::string title_of(uint32_t epoch) const {
    return fmt::format("epoch {}/{}", epoch, *plan_.train.epochs);
  }

  bool save_is_due() {
    save_asked_ = members_.control_server().take_save_request() || save_asked_;
    return save_asked_ || members_.control_server().interrupted() ||
           Seconds(Clock::now() - saved_at_).count() >= 60 * saving_.minutes;
  }

  void train_epoch(Cluster& cluster) {
    const Dataset& rows = *plan_.training_rows;
    if (std::exchange(averaged_, false)) cluster.load(*last_, /*only_scoring=*/false);
    if (!state_.has_cursor()) {
      cluster.start_epoch(state_.epochs());
      state_.mutable_cursor()->set_chunk_rows(
          rows.chunk_rows(*plan_.train.batch, cluster.workers()));
      state_.mutable_cursor()->set_stretches(
          rows.stretches(static_cast<int64_t>(state_.cursor().chunk_rows())));
      state_.mutable_cursor()->set_files(plan_.files_fingerprint);
      *state_.mutable_cursor()->mutable_bad_rows() = rows.first_tally();
    }
    Epoch epoch(cluster, rows, hash_of(plan_.train.seed, state_.epochs()), slow_start(), state_,
                log_);
    members_.control_server().set_unsaved(true);
    log_.begin_pass(
        title_of(state_.epochs() + 1), true,
        rows.endless() != nullptr ? std::nullopt : std::optional(state_.cursor().share()));
    for (;;) {
      epoch.run_round([&] { return save_is_due(); });
      if (epoch.finished()) break;
      // Save before the last worker leaves: the job may then end, and a save needs a worker.
      if (save_is_due() || cluster.all_leaving()) save(cluster);
    }
    log_.end_pass();

    const pb::DataCursor cursor = state_.cursor();
    state_.clear_cursor();
    state_.set_epochs(state_.epochs() + 1);
    state_.set_unscored(true);
    if (cursor.bad_rows().rows() > state_.bad_rows()) log_.say(describe(cursor.bad_rows()));
    state_.set_bad_rows(cursor.bad_rows().rows());
    const double loss = cursor.loss() / static_cast<double>(cursor.rows());
    const double rate = static_cast<double>(cursor.rows()) / cursor.seconds();
    summary_ = fmt::format("loss {:.4f}, {} rows/s; ", loss, with_commas(std::llround(rate)));
    log_.record("epoch", {{"epoch", state_.epochs()},
                          {"rows", cursor.rows()},
                          {"loss", loss},
                          {"rows_per_second", rate}});
    for (const pb::Times& times : state_.times()) {
      log_.record("worker", {{"name", times.worker()},
                             {"rows", times.rows()},
                             {"reading", times.reading()},
                             {"waiting", times.waiting()},
                             {"computing", times.computing()}});
    }
    save(cluster);
    members_.control_server().set_unsaved(false);
    if (!plan_.valid_rows)
      log_.say(title_of(state_.epochs()) + ": " + summary_.substr(0, summary_.size() - 2));
  }

  // Each epoch ends near its own optimum, and the point between two of them is mostly better than
  // either. So the model that is kept may be an average, though training goes on from the epoch's
  // own weights.
  void validate(Cluster& cluster) {
    const std::string summary = std::exchange(summary_, {});
    pb::Scores scores = evaluate(cluster, *plan_.valid_rows, "validating", log_);
    bool average_is_better = false;
    if (state_.has_best() && *plan_.train.average) {
      cluster.average_with(state_.best());
      averaged_ = true;
      const pb::Scores of_average = evaluate(cluster, *plan_.valid_rows, "validating", log_);
      average_is_better = total_loss(of_average) < total_loss(scores);
      if (average_is_better) scores = of_average;
    }
    const bool best = !state_.has_valid() || total_loss(scores) < total_loss(state_.valid());
    pb::Manifest candidate = best && average_is_better ? stage(cluster) : *last_;
    state_.set_unscored(false);
    pb::Validation& point = *state_.add_validations();
    point.set_rows_trained(state_.rows());
    point.set_logloss(total_loss(scores));
    if (scores.has_auc()) point.set_auc(scores.auc());
    constexpr double kLeastGain = 3e-4;
    const bool gained =
        !state_.has_valid() || total_loss(scores) < (1 - kLeastGain) * total_loss(state_.valid());
    state_.set_worse_epochs(gained ? 0 : state_.worse_epochs() + 1);
    if (best) {
      *state_.mutable_valid() = scores;
      state_.set_valid_fingerprint(plan_.valid_fingerprint);
      candidate.clear_trainer_state();
      *state_.mutable_best() = std::move(candidate);
    }
    commit(*last_);
    log_.say(
        fmt::format("{}: {}validation {}", title_of(state_.epochs()), summary, describe(scores)));
    log_.record("validation", {{"epoch", state_.epochs()},
                               {"auc", scores.has_auc() ? scores.auc() : NAN},
                               {"logloss", total_loss(scores)}});
  }

  // Writes what the cluster holds, as a checkpoint that is not committed yet.
  pb::Manifest stage(Cluster& cluster) {
    uint64_t evicted = state_.evicted();
    pb::Manifest manifest = plan_.manifest_of(cluster.save(evicted));
    if (evicted > 0 && state_.evicted() == 0) {
      log_.say(
          fmt::format("the table has reached {} on a server, so its least useful rows are evicted; "
                      "see table.memory",
                      size_text(cluster.least_table_memory())));
    }
    state_.set_evicted(evicted);
    manifest.set_epochs(state_.epochs());
    manifest.set_rows(state_.rows());
    return manifest;
  }

  // Saves a checkpoint, and then throws if the job was interrupted.
  void save(Cluster& cluster) {
    const Clock::time_point start = Clock::now();
    commit(stage(cluster));
    saved_at_ = Clock::now();
    rollbacks_ = 0;
    log_.record("checkpoint", {{"rows", state_.rows()},
                               {"evicted", state_.evicted()},
                               {"seconds", Seconds(saved_at_ - start).count()}});
    if (members_.control_server().interrupted()) {
      throw Error(interruption().exit_code(), std::string(kInterruptedAt) + cursor_text());
    }
    if (std::exchange(save_asked_, false) || state_.has_cursor())
      log_.say("saved a checkpoint at " + cursor_text());
  }

  void commit(pb::Manifest manifest) {
    require_unchanged_inputs(job_);
    *manifest.mutable_trainer_state() = state_;
    commit_checkpoint(job_.model_folder(), manifest);
    last_ = std::move(manifest);
  }

  const pb::Job& job_;
  Members& members_;
  RunLog& log_;
  const TrainingPlan plan_;
  std::optional<pb::Manifest> last_;  // The last checkpoint.
  CheckpointSettings saving_;
  pb::TrainerState state_;
  std::string summary_;  // The loss and speed of the epoch that awaits validation.
  Clock::time_point saved_at_;
  bool averaged_ = false;  // Whether the cluster holds an average, and not the last checkpoint.
  bool save_asked_ = false;
  bool begun_ = false;
  int rollbacks_ = 0;
  pb::Outcome outcome_;
};

}  // namespace

pb::Outcome run_training(const pb::Job& job, Members& members, RunLog& log) {
  return Training(job, members, log).run();
}

}  // namespace clickmill
