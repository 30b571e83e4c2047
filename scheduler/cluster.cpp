#include "scheduler/cluster.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/metrics/metrics.h"
#include "core/store/model_folder.h"

namespace clickmill {
namespace {

constexpr auto kWorkers = pb::Hello::WORKER;
constexpr auto kServers = pb::Hello::SERVER;
// A multiple of the rows that a worker scores at once, so that few batches are short.
constexpr int64_t kScoringUnit = 1024;

}  // namespace

void Cluster::set_up(pb::WorkerSetup setup, uint32_t dim) {
  batch_ = setup.batch();
  seed_ = setup.seed();
  pb::Order order;
  pb::ServerSetup& server = *order.mutable_server_setup();
  *server.mutable_settings() = setup.settings();
  server.set_dim(dim);
  server.set_fields(setup.schema().fields_size());
  server.set_seed(seed_);
  for (int i = 0; i < members_.count(kServers); ++i) {
    server.set_lanes(server.lanes() + members_.threads(kServers, i));
  }
  for (int i = 0; i < members_.count(kServers); ++i) {
    members_.order(kServers, i, order);
    server.set_first_lane(server.first_lane() + members_.threads(kServers, i));
  }
  for (const pb::Done& done : members_.wait()) setup.mutable_lanes()->MergeFrom(done.lanes());

  setup.set_workers(workers());
  *order.mutable_worker_setup() = std::move(setup);
  for (int i = 0; i < workers(); ++i) {
    order.mutable_worker_setup()->set_index(i);
    members_.order(kWorkers, i, order);
  }
  members_.wait();
}

SlowStart Cluster::slow_start(const Log& log, uint32_t epoch) const {
  return {workers(), log.rows / static_cast<double>(batch_), epoch == 0};
}

// Many chunks for each worker, so that all finish together; but none so small that dealing costs.
ChunkOptions Cluster::chunks_of(const Log& log, int64_t batch) const {
  constexpr int kChunksEach = 32;
  constexpr int64_t kMostRows = 1 << 13;
  const int64_t fair =
      std::min(kMostRows, static_cast<int64_t>(log.rows) / kChunksEach / workers());
  return {.rows = std::max<int64_t>(1, fair / batch) * batch, .bytes_per_row = log.bytes_per_row};
}

std::vector<pb::Done> Cluster::run_pass(pb::Job::Task task, uint32_t epoch, Dealer& dealer,
                                        const Members::Listener& listener) {
  pb::Order order;
  order.mutable_pass()->set_task(task);
  order.mutable_pass()->set_epoch(epoch);
  members_.order_all(kWorkers, order);
  std::vector<pb::Done> answers = members_.wait([&](const std::string& peer, pb::Report& report) {
    if (report.has_progress()) log_.advance(report.progress());
    if (report.has_chunk_for_worker())
      dealer.request(static_cast<int>(report.chunk_for_worker()), peer);
    if (listener) listener(peer, report);
    dealer.deal();
  });
  log_.end_pass();
  return answers;
}

void Cluster::train(const Log& log, uint32_t epoch, const std::string& title) {
  log_.begin_pass(title, true);
  ChunkOptions options = chunks_of(log, batch_);
  options.seed = hash_of(seed_, epoch);
  Dealer dealer(members_, log.files, options, slow_start(log, epoch));
  run_pass(pb::Job::TRAIN, epoch, dealer);
}

pb::Scores Cluster::evaluate(const Log& log, const std::string& title) {
  log_.begin_pass(title, false);
  Dealer dealer(members_, log.files, chunks_of(log, kScoringUnit),
                [](int, const pb::Chunk&) { return true; });
  Metrics metrics;
  for (const pb::Done& done : run_pass(pb::Job::EVAL, 0, dealer)) metrics.merge(done.metrics());
  return metrics.scores();
}

void Cluster::predict(const Log& log, File& out) {
  struct Unwritten {
    int worker;
    std::optional<std::string> text;
  };
  std::map<uint64_t, Unwritten> unwritten;
  // A slow worker must not make the others' answers pile up. It is never held back itself, since it
  // may need another chunk to push the last batch of this one through its pipeline.
  const auto gate = [&](int worker, const pb::Chunk& chunk) {
    constexpr int kChunksEach = 16;
    if (std::ssize(unwritten) >= int64_t{kChunksEach} * workers() &&
        unwritten.begin()->second.worker != worker) {
      return false;
    }
    unwritten[chunk.id()].worker = worker;
    return true;
  };
  log_.begin_pass("predicting", false);
  Dealer dealer(members_, log.files, chunks_of(log, kScoringUnit), gate);
  run_pass(pb::Job::PREDICT, 0, dealer, [&](const std::string& /*peer*/, pb::Report& report) {
    if (!report.has_predictions()) return;
    unwritten.at(report.predictions().chunk()).text =
        std::move(*report.mutable_predictions()->mutable_text());
    for (; !unwritten.empty() && unwritten.begin()->second.text;
         unwritten.erase(unwritten.begin())) {
      out.write(*unwritten.begin()->second.text);
    }
  });
}

pb::Manifest Cluster::save() {
  pb::Manifest manifest;
  manifest.set_checkpoint(create_draft(job_.model_folder()));
  pb::Order order;
  order.set_save(std::filesystem::absolute(job_.model_folder()) / manifest.checkpoint());
  members_.order_all(kServers, order);
  members_.order(kWorkers, 0, order);
  for (pb::Done& done : members_.wait()) {
    manifest.mutable_shards()->MergeFrom(done.shards());
    if (done.has_tower()) *manifest.mutable_tower() = std::move(*done.mutable_tower());
  }
  return manifest;
}

void Cluster::load(const pb::Manifest& manifest) {
  pb::Order order;
  order.mutable_load()->set_model_folder(job_.model_folder());
  *order.mutable_load()->mutable_manifest() = manifest;
  members_.order_all(kServers, order);
  members_.order_all(kWorkers, order);
  members_.wait();
}

}  // namespace clickmill
