#include "worker/worker.h"

#include <iterator>

#include <fmt/compile.h>
#include <glog/logging.h>

#include "base/os/resources.h"
#include "inference/prediction_lines.h"
#include "inference/predictor.h"
#include "inference/tower_settings.h"
#include "metrics/metrics.h"
#include "net/addresses.h"
#include "proto/gpus.h"
#include "proto/setting_values.h"
#include "ps/table_client.h"
#include "worker/batch_reader.h"
#include "worker/evaluator.h"
#include "worker/tower_merger.h"
#include "worker/training_round.h"
#include "worker/work_reporter.h"

namespace clickmill {
namespace {

class Worker {
 public:
  explicit Worker(const RoleOptions& options)
      : threads_(options.threads),
        link_(options, pb::Hello::WORKER),
        network_(link_.shard_security(), std::clamp(options.threads / 8, 1, 8)),
        routes_{network_} {}

  void run() {
    link_.run_commands([&](const pb::Command& command) {
      pb::Reply reply;
      if (command.has_list_gpus()) {
        *reply.mutable_gpus() = gpus_from(list_gpus);
      } else if (command.has_worker_setup()) {
        set_up(command.worker_setup());
        reply.set_flops_per_row(tower_->flops_per_row());
        reply.set_scoring_rows(tower_->scoring_rows());
      } else if (command.has_connect()) {
        connect(command.connect());
      } else if (command.has_start_merging()) {
        merger_.emplace(routes_, *tower_, settings_.merge_every);
        if (command.start_merging().seeds_the_others()) merger_->publish();
        behind_ = true;
      } else if (command.has_load()) {
        load(command.load(), reply);
      } else if (command.has_save()) {
        catch_up();
        *reply.mutable_tower() = tower_->save(command.save());
      } else if (command.pass().task() == pb::Job::TRAIN) {
        reply.set_paused(train(command.pass()));
      } else if (command.pass().task() == pb::Job::EVAL) {
        evaluate(command.pass(), reply);
      } else {
        predict(command.pass(), reply);
      }
      return reply;
    });
  }

 private:
  void set_up(const pb::WorkerSetup& setup) {
    setup_ = setup;
    link_.check_paths(setup.files());
    const SettingValues settings = to_values(setup.settings());
    settings_ = read_settings<TowerSettings>(settings);
    auto compute = read_settings<ComputeSettings>(settings);
    if (!setup.has_gpu()) compute.device = ComputeSettings::Device::kCpu;
    tower_.emplace(
        TowerSpec{read_settings<ModelSettings>(settings), compute, settings_, setup.signature(),
                  setup.training() ? std::optional<int64_t>(setup.batch()) : std::nullopt, threads_,
                  setup.seed(), static_cast<int>(setup.index()), static_cast<int>(setup.gpu()),
                  false, usable_memory() / std::max(1U, setup.workers_on_host())});
  }

  void connect(const pb::Servers& cluster) {
    if (cluster.servers().empty()) return;
    for (const pb::ServerEndpoints& server : cluster.servers()) {
      for (pb::Endpoint& endpoint : *routes_.servers.emplace_back(server).mutable_threads())
        endpoint.set_address(address_from_here(endpoint.address(), link_.scheduler_address()));
    }
    routes_.client = static_cast<int>(setup_.index());
    routes_.clients = static_cast<int>(std::max(1U, cluster.workers()));
    // The scheduler notices a lost server first. This is for one that only this worker cannot
    // reach.
    routes_.patience = 2 * Seconds(link_.welcome().timeout());
    // A lone worker's model must not depend on where its servers are, and counts must be exact.
    const bool bfloats = link_.welcome().sends_bfloats() && cluster.workers() > 1;
    std::vector<TableClient::Table> tables;
    for (const pb::Table& table : setup_.signature().tables())
      tables.push_back({static_cast<int>(table.dim()), bfloats && !table.counts_clicks()});
    try {
      table_.emplace(routes_, tables).flush();
    } catch (const PeerLost& error) {
      throw failure("a worker cannot reach a server: {}; see cluster.interface", error.what());
    }
  }

  void load(const pb::Load& command, pb::Reply& reply) {
    auto checkpoint =
        std::make_shared<const Checkpoint>(command.model_folder(), command.manifest());
    if (command.average()) {
      catch_up();
      return tower_->average_with(*checkpoint);
    }
    reply.set_tensors(tower_->parameters().all().size());
    const pb::ModelSignature& source = command.manifest().signature();
    const FieldMap fields{{command.source_fields().begin(), command.source_fields().end()},
                          source.features_size() + source.crosses_size(),
                          longest_dim(source)};
    if (!command.as_start()) {
      tower_->load(*checkpoint);
    } else if (!command.new_tower()) {
      reply.set_tensors_loaded(tower_->start_from(*checkpoint, fields, command.keep_tower_state()));
    }
    behind_ = false;
    if (!table_) mapped_ = map_rows(MappedTables(std::move(checkpoint)));
  }

  // After an epoch, takes what the other workers merged once this one had finished.
  void catch_up() {
    if (std::exchange(behind_, false)) merger_->refresh();
  }

  // They sleep while they are ahead, so a tower that needs the cores gets them. One on a GPU needs
  // only a core to drive it, and one for its pulls and pushes.
  ReadOptions read_options(int64_t batch_rows) const {
    return {.batch_rows = batch_rows,
            .threads = tower_->on_gpu() ? std::clamp(threads_ - 2, 1, 32)
                                        : std::clamp(threads_ / 2, 1, 16),
            .at_once = static_cast<size_t>(tower_->steps_at_once())};
  }

  bool train(const pb::Pass& pass) {
    LOG(INFO) << "training in epoch " << pass.epoch() + 1 << ", from step " << tower_->steps();
    const std::unique_ptr<TrainingRows> rows = rows_from_servers(*tower_, *table_);
    ReadOptions options = read_options(setup_.batch());
    options.seed = hash_of(setup_.seed(), pass.epoch());
    options.light_tower = tower_->flops_per_row() < 1e5;
    options.ahead = rows->batches_ahead();
    BatchReader reader(link_, setup_.signature(), options);
    behind_ = merger_.has_value();
    return TrainingRound{link_,     reader, *tower_, *rows, merger_ ? &*merger_ : nullptr,
                         settings_, setup_, pass}
        .run();
  }

  // Calls use(work, results) for each batch of a pass.
  template <class Use>
  void score(const pb::Pass& pass, pb::Reply& reply, const Use& use) {
    catch_up();
    BatchReader reader(link_, setup_.signature(), read_options(tower_->scoring_rows()));
    Predictor predictor(setup_.signature(), *tower_, table_ ? *table_ : *mapped_);
    ColumnCounter counter(setup_.signature(), pass.profiled_share());
    predictor.count_with(&counter);
    WorkReporter reporter(link_);
    reader.pipeline([] { return true; },
                    [&](const Work& work) { predictor.request_rows(work.batch); },
                    [&](const Work& work) { predictor.start(work.batch); },
                    [&](const Work& work) {
                      use(work, predictor.finish());
                      reporter.spent_on(WorkReporter::Activity::kComputing);
                      reporter.add(work, 0);
                      reporter.safe_up_to(INT64_MAX);
                    });
    reporter.finish();
    *reply.mutable_columns() = counter.counts();
  }

  void evaluate(const pb::Pass& pass, pb::Reply& reply) {
    Evaluator evaluator(setup_.signature(), setup_.watched(), pass.profiled_share());
    score(pass, reply, [&](const Work& work, const StepResults& results) {
      pb::Report report;
      evaluator.add(work.batch, results.logits, report);
      if (report.has_grouped_rows()) link_.report(std::move(report));
    });
    evaluator.finish(reply);
  }

  void predict(const pb::Pass& pass, pb::Reply& reply) {
    pb::Report report;
    score(pass, reply, [&](const Work& work, const StepResults& results) {
      std::string& text = *report.mutable_predictions()->mutable_text();
      const auto& tasks = setup_.signature().tasks();
      for (size_t i = 0; i < work.batch.mask.size(); ++i) {
        if (work.batch.mask[i] == 0) continue;
        // The shortest digits that read back as the same float.
        for (int t = 0; t < tasks.size(); ++t)
          fmt::format_to(std::back_inserter(text), FMT_COMPILE("{},"),
                         prediction_of(tasks[t], results.logits[t][i]));
        text.back() = '\n';
        if (setup_.signature().has_sequence()) {
          report.mutable_predictions()->add_rows(work.batch.origins[i]);
        }
      }
      if (!work.ends_chunk) return;
      report.mutable_predictions()->set_chunk(work.chunk);
      std::string_view kept = work.kept;
      if (!setup_.signature().has_sequence()) {
        finish_lines(pass.prediction_form(), with_bad_rows(text, work.bad_rows), kept,
                     *report.mutable_predictions());
      }
      link_.report(std::exchange(report, {}));
    });
  }

  int threads_;
  RoleLink link_;
  Network network_;
  ServerRoutes routes_;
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
