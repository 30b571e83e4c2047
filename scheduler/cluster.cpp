#include "scheduler/cluster.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/data/sorter.h"
#include "core/metrics/metrics.h"
#include "core/store/model_folder.h"
#include "proto/setting_values.h"

namespace clickmill {
namespace {

constexpr auto kWorkers = pb::Hello::WORKER;
constexpr auto kServers = pb::Hello::SERVER;

pb::Pass pass_of(pb::Job::Task task) {
  pb::Pass pass;
  pass.set_task(task);
  return pass;
}

bool any_worker(int /*worker*/, const pb::Chunk& /*chunk*/) { return true; }

}  // namespace

pb::Done Cluster::set_up(pb::WorkerSetup setup) {
  batch_ = setup.batch();
  seed_ = setup.seed();
  setup.set_workers(workers());
  pb::Order order;
  *order.mutable_worker_setup() = setup;
  for (int i = 0; i < workers(); ++i) {
    order.mutable_worker_setup()->set_index(i);
    members_.order(kWorkers, i, order);
  }
  pb::Done tower = members_.wait()[0];
  dim_ = tower.dim();
  scoring_rows_ = tower.scoring_rows();

  pb::ServerSetup& server = *order.mutable_server_setup();
  *server.mutable_settings() = setup.settings();
  server.set_dim(dim_);
  server.set_fields(setup.schema().fields_size());
  server.set_seed(seed_);
  for (int i = 0; i < members_.count(kServers); ++i) {
    server.set_lanes(server.lanes() + members_.threads(kServers, i));
  }
  for (int i = 0; i < members_.count(kServers); ++i) {
    members_.order(kServers, i, order);
    server.set_first_lane(server.first_lane() + members_.threads(kServers, i));
  }
  pb::Lanes& lanes = *order.mutable_connect();
  for (const pb::Done& done : members_.wait()) lanes.mutable_addresses()->MergeFrom(done.lanes());
  members_.order_all(kWorkers, order);
  members_.wait();
  return tower;
}

SlowStart Cluster::slow_start(const Log& log, uint32_t epoch) const {
  return {workers(), log.rows() / static_cast<double>(batch_), epoch == 0};
}

// Many chunks for each worker, so that all finish together; but none so small that dealing costs.
int64_t Cluster::chunk_rows(const Log& log, int64_t batch) const {
  constexpr int kChunksEach = 32;
  constexpr int64_t kMostRows = 1 << 13;
  const int64_t fair =
      std::min(kMostRows, static_cast<int64_t>(log.rows()) / kChunksEach / workers());
  return std::max<int64_t>(1, fair / batch) * batch;
}

std::vector<pb::Done> Cluster::run_pass(const pb::Pass& pass, Dealer& dealer,
                                        const Members::Listener& listener) {
  pb::Order order;
  *order.mutable_pass() = pass;
  members_.order_all(kWorkers, order);
  std::vector<pb::Done> answers = members_.wait([&](const std::string& peer, pb::Report& report) {
    if (report.has_progress()) log_.advance(report.progress());
    if (report.has_chunk_for_worker()) {
      dealer.request(static_cast<int>(report.chunk_for_worker()), peer);
    }
    if (listener) listener(peer, report);
    dealer.deal();
  });
  log_.end_pass();
  return answers;
}

void Cluster::train(const Log& log, uint32_t epoch, bool count_sightings,
                    const std::string& title) {
  log_.begin_pass(title, true);
  Dealer dealer(members_, log.chunks(chunk_rows(log, batch_), hash_of(seed_, epoch)),
                slow_start(log, epoch));
  pb::Pass pass = pass_of(pb::Job::TRAIN);
  pass.set_epoch(epoch);
  pass.set_count_sightings(count_sightings);
  run_pass(pass, dealer);
}

// A chunk ends a batch, so it holds several, and few of them are short.
ChunkSource Cluster::scoring_chunks(const Log& log) const {
  return log.chunks(chunk_rows(log, (log.sorted() ? 4 : 2) * scoring_rows_), std::nullopt);
}

pb::Scores Cluster::evaluate(const Log& log, const std::string& title) {
  log_.begin_pass(title, false);
  Dealer dealer(members_, scoring_chunks(log), any_worker);
  Metrics metrics;
  for (const pb::Done& done : run_pass(pass_of(pb::Job::EVAL), dealer)) {
    metrics.merge(done.metrics());
  }
  pb::Scores scores = metrics.scores();
  if (scores.rows() == 0) throw bad_input("the files to score have no rows with a label");
  return scores;
}

void Cluster::predict(const Log& log, File& out) {
  log_.begin_pass("predicting", false);
  log.sorted() ? predict_and_sort(log, out) : predict_in_order(log, out);
}

void Cluster::predict_and_sort(const Log& log, File& out) {
  Sorter sorter(std::filesystem::temp_directory_path());
  Dealer dealer(members_, scoring_chunks(log), any_worker);
  run_pass(pass_of(pb::Job::PREDICT), dealer, [&](const std::string& /*peer*/, pb::Report& report) {
    std::string_view lines = report.predictions().text();
    for (const uint64_t row : report.predictions().rows()) {
      const std::string_view line = lines.substr(0, lines.find('\n') + 1);
      lines.remove_prefix(line.size());
      std::string record;
      append_in_order(record, row);
      sorter.add(record.append(line));
    }
  });
  std::string text;
  sorter.finish([&](std::string_view record) {
    text += record.substr(sizeof(uint64_t));
    if (text.size() > (1 << 20)) out.write(std::exchange(text, {}));
  });
  out.write(text);
}

void Cluster::predict_in_order(const Log& log, File& out) {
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
  Dealer dealer(members_, scoring_chunks(log), gate);
  run_pass(pass_of(pb::Job::PREDICT), dealer, [&](const std::string& /*peer*/, pb::Report& report) {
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
  manifest.set_dim(dim_);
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

pb::Done Cluster::load_from(const Path& folder, const pb::Manifest& manifest, bool as_start) {
  pb::Order order;
  order.mutable_load()->set_model_folder(folder);
  *order.mutable_load()->mutable_manifest() = manifest;
  order.mutable_load()->set_as_start(as_start);
  // Under another tower a row's gradients have another size, and its old sums say nothing of them.
  SettingValues ours = to_values(job_.settings());
  SettingValues theirs = to_values(manifest.settings());
  order.mutable_load()->set_keep_state(as_start && ours["model.name"] == theirs["model.name"] &&
                                       ours["table.optimizer"] == theirs["table.optimizer"]);
  members_.order_all(kWorkers, order);
  members_.order_all(kServers, order);
  return members_.wait()[0];
}

void Cluster::load(const pb::Manifest& manifest) {
  load_from(job_.model_folder(), manifest, false);
}

pb::Done Cluster::start_from(const Path& folder, const pb::Manifest& manifest) {
  if (dim_ > 0 && manifest.dim() > 0 && dim_ != manifest.dim()) {
    throw bad_input("{}: its vectors have {} numbers, and model.dim is {}", folder.string(),
                    manifest.dim(), dim_);
  }
  return load_from(folder, manifest, true);
}

}  // namespace clickmill
