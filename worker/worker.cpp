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
  Worker(const RoleOptions& options, int seat)
      : threads_(options.threads),
        seat_(seat),
        network_({options.secret}, std::clamp(options.threads / 8, 1, 8)),
        link_(network_, options, pb::Hello::WORKER),
        chunks_(Channel::connect(network_, options.scheduler)) {}

  void run() {
    link_.obey([&](const pb::Order& order) {
      pb::Done done;
      if (order.has_worker_setup()) {
        set_up(order.worker_setup());
        done.set_dim(tower_->dim());
        done.set_flops_per_row(tower_->flops_per_row());
        done.set_scoring_rows(tower_->scoring_rows());
      } else if (order.has_connect()) {
        connect({order.connect().addresses().begin(), order.connect().addresses().end()});
      } else if (order.has_load()) {
        load(order.load(), done);
      } else if (order.has_save()) {
        catch_up();
        *done.mutable_tower() = tower_->save(order.save());
      } else if (order.pass().task() == pb::Job::TRAIN) {
        train(order.pass());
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
        read_settings<ModelSettings>(settings), read_settings<ComputeSettings>(settings), settings_,
        setup.schema(), setup.training() ? std::optional<int64_t>(setup.batch()) : std::nullopt,
        threads_, setup.seed(), static_cast<int>(setup.index()), seat_});
  }

  void connect(const std::vector<std::string>& lanes) {
    if (!lanes.empty()) table_.emplace(network_, lanes, tower_->dim());
    if (!setup_.training() || setup_.workers() == 1) return;
    merger_.emplace(network_, lanes, *tower_, settings_.merge_every);
    if (setup_.index() == 0) merger_->publish();
  }

  void load(const pb::Load& order, pb::Done& done) {
    auto checkpoint = std::make_shared<const Checkpoint>(order.model_folder(), order.manifest());
    done.set_tensors(tower_->parameters().all().size());
    order.as_start() ? done.set_tensors_loaded(tower_->start_from(*checkpoint))
                     : tower_->load(*checkpoint);
    behind_ = false;
    if (!table_) mapped_ = map_rows(std::move(checkpoint));
    if (merger_ && setup_.index() == 0) merger_->publish();
  }

  // After an epoch, takes what the other workers merged once this one had finished.
  void catch_up() {
    if (std::exchange(behind_, false)) merger_->refresh();
  }

  // They sleep while they are ahead, so a tower that needs the cores gets them.
  int reader_threads() const { return std::clamp(threads_ / 2, 1, 16); }

  void train(const pb::Pass& pass) {
    BatchReader reader(chunks_, setup_.schema(),
                       {setup_.index(), setup_.batch(), hash_of(setup_.seed(), pass.epoch()),
                        reader_threads(), tower_->flops_per_row() < 1e5});
    ProgressReporter progress(link_);
    KeyRows rows;
    int active_workers = 0;
    const auto rate_for = [&](const Work& work) {
      return settings_.rate_at(pass.epoch(), work.progress);
    };
    reader.pipeline(
        tower_->steps_at_once(),
        [&](const Work& work) {
          // Not before its first batch, which the slow start may hold back for long.
          if (merger_ && active_workers == 0) merger_->refresh();
          active_workers = work.active_workers;
          table_->pull(work.batch.keys, pass.count_sightings());
        },
        [&](const Work& work) {
          table_->receive(work.batch.keys, rows);
          tower_->start_training(work.batch, rows, rate_for(work));
        },
        [&](const Work& work) {
          Tower::Trained& step = tower_->finish_training();
          progress.add(work, step.loss);
          table_->push(work.batch.keys, step.gradients, settings_.table_scale(rate_for(work)));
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
    BatchReader reader(chunks_, setup_.schema(),
                       {setup_.index(), tower_->scoring_rows(), std::nullopt, reader_threads()});
    Scorer scorer(*tower_, table_ ? *table_ : *mapped_);
    ProgressReporter progress(link_);
    reader.pipeline(
        tower_->steps_at_once(), [&](const Work& work) { scorer.begin(work.batch); },
        [&](const Work& work) { scorer.start(work.batch); },
        [&](const Work& work) {
          use(work, scorer.finish(work.batch));
          progress.add(work, 0);
        });
    progress.flush();
  }

  pb::MetricsPart evaluate() {
    Metrics metrics;
    score([&](const Work& work, std::span<const float> logits) {
      for (size_t i = 0; i < logits.size(); ++i) {
        if (work.batch.weights[i] > 0) metrics.add(logits[i], work.batch.labels[i] > 0);
      }
    });
    return metrics.part();
  }

  void predict() {
    pb::Report report;
    score([&](const Work& work, std::span<const float> logits) {
      const auto text = std::back_inserter(*report.mutable_predictions()->mutable_text());
      for (size_t i = 0; i < logits.size(); ++i) {
        if (work.batch.mask[i] == 0) continue;
        // The shortest digits that read back as the same float.
        fmt::format_to(text, FMT_COMPILE("{}\n"), probability_of(logits[i]));
        if (setup_.schema().has_sequence()) {
          report.mutable_predictions()->add_rows(work.batch.origins[i]);
        }
      }
      report.mutable_predictions()->set_chunk(work.chunk);
      if (work.ends_chunk) link_.report(std::exchange(report, {}));
    });
  }

  int threads_;
  int seat_;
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

void run_worker(const RoleOptions& options, int seat) { Worker(options, seat).run(); }

}  // namespace clickmill
