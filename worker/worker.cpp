#include "worker/worker.h"

#include <iterator>

#include <fmt/compile.h>

#include "core/metrics/metrics.h"
#include "proto/setting_values.h"
#include "ps/table_client.h"
#include "worker/batch_reader.h"
#include "worker/scorer.h"
#include "worker/tower_merger.h"
#include "worker/tower_settings.h"

namespace clickmill {
namespace {

// Tells the scheduler what has been done, a few times a second.
class ProgressReporter {
 public:
  explicit ProgressReporter(RoleLink& link) : link_(link) {}

  void add(const Work& work, double loss) {
    pb::Progress& progress = *report_.mutable_progress();
    progress.set_rows(progress.rows() + work.batch.rows);
    progress.set_loss(progress.loss() + loss);
    progress.set_share(progress.share() + work.share);
    if (Clock::now() - sent_at_ > std::chrono::milliseconds(100)) flush();
  }

  void flush() {
    if (report_.has_progress()) link_.report(std::exchange(report_, {}));
    sent_at_ = Clock::now();
  }

 private:
  using Clock = std::chrono::steady_clock;

  RoleLink& link_;
  pb::Report report_;
  Clock::time_point sent_at_ = Clock::now();
};

class Worker {
 public:
  explicit Worker(const RoleOptions& options)
      : threads_(options.threads),
        network_(options.secret),
        link_(network_, options, pb::Hello::WORKER),
        chunks_(Channel::connect(network_, options.scheduler)) {}

  void run() {
    link_.obey([&](const pb::Order& order) {
      pb::Done done;
      if (order.has_worker_setup()) {
        set_up(order.worker_setup());
      } else if (order.has_load()) {
        load(order.load());
      } else if (order.has_save()) {
        catch_up();
        *done.mutable_tower() = tower_->save(order.save());
      } else if (order.pass().task() == pb::Job::TRAIN) {
        train(order.pass().epoch());
      } else if (order.pass().task() == pb::Job::EVAL) {
        *done.mutable_metrics() = evaluate();
      } else {
        predict();
      }
      return done;
    });
  }

 private:
  void set_up(const pb::WorkerSetup& setup) {
    setup_ = setup;
    const SettingValues settings = to_values(setup.settings());
    settings_ = read_settings<TowerSettings>(settings);
    tower_.emplace(TowerSpec{
        read_settings<ModelSettings>(settings), read_settings<ComputeSettings>(settings),
        setup.schema(), setup.training() ? std::optional<int64_t>(setup.batch()) : std::nullopt,
        threads_, setup.seed(), static_cast<int>(setup.index())});
    const std::vector<std::string> lanes(setup.lanes().begin(), setup.lanes().end());
    if (!lanes.empty()) table_.emplace(network_, lanes, tower_->dim());
    if (!setup.training() || setup.workers() == 1) return;
    merger_.emplace(network_, lanes, *tower_, settings_.merge_every);
    if (setup.index() == 0) merger_->publish();
  }

  void load(const pb::Load& order) {
    auto checkpoint = std::make_shared<const Checkpoint>(order.model_folder(), order.manifest());
    tower_->load(*checkpoint);
    behind_ = false;
    if (!table_) mapped_ = map_rows(std::move(checkpoint));
    if (merger_ && setup_.index() == 0) merger_->publish();
  }

  // After an epoch, takes what the other workers merged once this one had finished.
  void catch_up() {
    if (std::exchange(behind_, false)) merger_->refresh();
  }

  void train(uint32_t epoch) {
    BatchReader reader(chunks_, setup_.schema(),
                       {setup_.index(), setup_.batch(), hash_of(setup_.seed(), epoch)});
    ProgressReporter progress(link_);
    KeyRows rows;
    KeyRows gradients;
    int active_workers = 0;
    reader.pipeline(
        [&](const Work& work) {
          // Not before its first batch, which the slow start may hold back for long.
          if (merger_ && active_workers == 0) merger_->refresh();
          active_workers = work.active_workers;
          table_->pull(work.batch.keys, /*count_sightings=*/epoch == 0);
        },
        [&](const Work& work) {
          table_->receive(work.batch.keys, rows);
          progress.add(
              work, tower_->train(work.batch, rows, settings_.rate_at(work.progress), gradients));
          table_->push(work.batch.keys, gradients);
          if (merger_) merger_->after_step(active_workers);
        });
    if (merger_) merger_->finish(active_workers);
    behind_ = merger_.has_value();
    table_->flush();
    progress.flush();
  }

  // Calls use(work, logits) for each batch of a pass.
  template <class Use>
  void score(const Use& use) {
    catch_up();
    BatchReader reader(chunks_, setup_.schema(), {setup_.index(), Tower::kScoringRows});
    Scorer scorer(*tower_, table_ ? *table_ : *mapped_);
    ProgressReporter progress(link_);
    reader.pipeline([&](const Work& work) { scorer.begin(work.batch); },
                    [&](const Work& work) {
                      use(work, scorer.finish(work.batch));
                      progress.add(work, 0);
                    });
    progress.flush();
  }

  pb::MetricsPart evaluate() {
    Metrics metrics;
    score([&](const Work& work, std::span<const float> logits) {
      for (size_t i = 0; i < logits.size(); ++i) metrics.add(logits[i], work.batch.labels[i] > 0);
    });
    return metrics.part();
  }

  void predict() {
    pb::Report report;
    score([&](const Work& work, std::span<const float> logits) {
      const auto text = std::back_inserter(*report.mutable_predictions()->mutable_text());
      // The shortest digits that read back as the same float.
      for (const float logit : logits)
        fmt::format_to(text, FMT_COMPILE("{}\n"), probability_of(logit));
      report.mutable_predictions()->set_chunk(work.chunk);
      if (work.ends_chunk) link_.report(std::exchange(report, {}));
    });
  }

  int threads_;
  Network network_;
  RoleLink link_;
  Channel chunks_;  // The reader thread's own line to the scheduler.
  pb::WorkerSetup setup_;
  TowerSettings settings_;
  std::optional<Tower> tower_;
  std::optional<TableClient> table_;
  std::unique_ptr<RowSource> mapped_;
  std::optional<TowerMerger> merger_;  // A lone worker's tower is the merged one.
  bool behind_ = false;
};

}  // namespace

void run_worker(const RoleOptions& options) { Worker(options).run(); }

}  // namespace clickmill
