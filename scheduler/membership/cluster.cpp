#include "scheduler/membership/cluster.h"

#include <algorithm>
#include <climits>

#include "base/error.h"
#include "models/catalog.h"
#include "proto/setting_values.h"
#include "proto/signature_facts.h"
#include "scheduler/membership/gpu_assignment.h"
#include "store/manifest.h"
#include "store/model_folder.h"

namespace clickmill {
namespace {

constexpr auto kWorkers = pb::Hello::WORKER;
constexpr auto kServers = pb::Hello::SERVER;

// A tower's outputs are its labels by position. A lone label may stand for another, as a conversion
// does for a click.
bool has_same_outputs(const pb::ModelSignature& a, const pb::ModelSignature& b) {
  const bool lone = a.tasks_size() == 1 && b.tasks_size() == 1;
  for (int t = 0; t < std::min(a.tasks_size(), b.tasks_size()); ++t) {
    if (a.tasks(t).loss() != b.tasks(t).loss() ||
        (!lone && a.tasks(t).column() != b.tasks(t).column()))
      return false;
  }
  return true;
}

}  // namespace

Cluster::Cluster(Members& members, const pb::Job& job, pb::WorkerSetup setup, bool after_rollback)
    : members_(members), job_(job), setup_(std::move(setup)) {
  members_.gather(job.workers(), job.servers(), after_rollback);
  tower_ = enlist_workers(false)[0];
  set_up_servers(job.servers());
  members_.command_all(kWorkers, connect_);
  members_.wait();
}

std::vector<pb::Reply> Cluster::enlist_workers(bool late) {
  int first_new = INT_MAX;
  while (members_.newcomers(kWorkers) > 0) {
    Member& worker = members_.enlist(kWorkers);
    worker.dispensable = worker.joining = late;
    first_new = std::min(first_new, worker.id);
  }
  if (job_.gpu_use() != pb::Job::NO_GPUS) find_gpus(first_new);
  for (const Member& worker : members_.of(kWorkers)) {
    if (worker.id < first_new) continue;
    pb::Command command;
    pb::WorkerSetup& setup = *command.mutable_worker_setup() = setup_;
    setup.set_index(worker.id);
    setup.set_workers_on_host(job_.workers_on_host());
    // A worker that needs a GPU and sees none is told to open GPU 0, so it fails with the reason.
    if (worker.gpu || job_.gpu_use() == pb::Job::SHARED_GPUS) setup.set_gpu(worker.gpu.value_or(0));
    members_.command(worker, command);
  }
  return members_.wait();
}

void Cluster::find_gpus(int first_new) {
  std::list<Member>& workers = members_.of(kWorkers);
  pb::Command command;
  command.set_list_gpus(true);
  for (const Member& worker : workers) {
    if (worker.id >= first_new) members_.command(worker, command);
  }
  const bool shared = job_.gpu_use() == pb::Job::SHARED_GPUS;
  members_.wait({[&](const Member& worker, const pb::Report& report) {
    if (!report.has_reply()) return;
    const pb::Gpus& gpus = std::ranges::find(workers, worker.id, &Member::id)->gpus =
        report.reply().gpus();
    if (!shared && gpus.uuids().empty()) {
      members_.log().say(fmt::format("{} runs on the CPU, as compute.mixed allows: {}",
                                     worker.name(), gpus.why_none()));
    }
  }});
  assign_gpus(workers, first_new, shared);
}

void Cluster::set_up_servers(size_t count) {
  pb::Command command;
  pb::ServerSetup& setup = *command.mutable_server_setup();
  *setup.mutable_settings() = setup_.settings();
  const std::vector<TableFields> fields = fields_by_table(setup_.signature());
  for (int t = 0; t < std::ssize(fields); ++t) {
    pb::ServerSetup::Table& table = *setup.add_tables();
    table.set_dim(setup_.signature().tables(t).dim());
    table.set_features(fields[t].size());
    table.set_counts_clicks(fields[t].of_crosses);
  }
  setup.set_seed(setup_.seed());
  if (members_.newcomers(kServers) < count)
    throw Rollback("lost a server while the job was starting");
  for (size_t i = 0; i < count; ++i)
    setup.set_shard_servers(setup.shard_servers() + members_.enlist(kServers).hello.threads());
  for (const Member& server : members_.of(kServers)) {
    members_.command(server, command);
    setup.set_first_shard_server(setup.first_shard_server() + server.hello.threads());
  }
  connect_.mutable_connect()->set_workers(job_.workers());
  for (const pb::Reply& reply : members_.wait()) {
    *connect_.mutable_connect()->add_servers() = reply.endpoints();
    least_memory_ = std::min(least_memory_, reply.memory());
  }
}

bool Cluster::wants_regrouping() const {
  return members_.newcomers(kWorkers) > 0 ||
         std::ranges::any_of(members_.of(kWorkers), &Member::leaving);
}

bool Cluster::all_leaving() const {
  return workers() > 0 && std::ranges::all_of(members_.of(kWorkers), &Member::leaving);
}

void Cluster::regroup() {
  std::list<Member>& workers = members_.of(kWorkers);
  pb::Command merge;
  if (!merging_ && (workers.size() > 1 || wants_regrouping())) {
    for (const Member& worker : workers) {
      merge.mutable_start_merging()->set_seeds_the_others(&worker == &workers.front());
      members_.command(worker, merge);
    }
    members_.wait();
    for (Member& worker : workers) worker.dispensable = true;
    merging_ = true;
  }
  merge.mutable_start_merging()->set_seeds_the_others(false);
  members_.release_leavers();
  while (merging_ && (workers.empty() || members_.newcomers(kWorkers) > 0)) {
    members_.gather(1, 0, false);
    enlist_workers(true);
    for (const pb::Command* command : {&connect_, &merge}) {
      for (const Member& worker : workers) {
        if (worker.joining) members_.command(worker, *command);
      }
      members_.wait();
    }
    for (Member& worker : workers) worker.joining = false;
  }
}

void Cluster::start_epoch(uint32_t epochs_done) {
  // A load has left the only copies of the tower with the workers. Training goes on from the merged
  // one, which the servers still have.
  for (Member& worker : members_.of(kWorkers)) worker.dispensable = merging_;
  pb::Command command;
  command.set_start_epoch(epochs_done);
  members_.command_all(kServers, command);
  members_.wait();
}

void Cluster::preset_rows(pb::PresetRows rows) {
  pb::Command command;
  *command.mutable_preset_rows() = std::move(rows);
  members_.command_all(kServers, command);
  members_.wait();
}

pb::Manifest Cluster::save(uint64_t& evicted) {
  pb::Manifest manifest;
  manifest.set_checkpoint(stage_checkpoint(job_.model_folder()));
  pb::Command command;
  command.set_save(std::filesystem::absolute(job_.model_folder()) / manifest.checkpoint());
  while (!manifest.has_tower()) {
    if (workers() == 0) regroup();
    members_.command(members_.of(kWorkers).front(), command);
    for (pb::Reply& reply : members_.wait())
      *manifest.mutable_tower() = std::move(*reply.mutable_tower());
    if (!manifest.has_tower())
      std::filesystem::remove(tower_file(command.save()));  // Its worker was lost.
  }
  // Servers save last: the worker first asks the shard servers for the merged tower, and a shard
  // server does not answer while it saves.
  members_.command_all(kServers, command);
  for (const pb::Reply& reply : members_.wait()) {
    manifest.mutable_shards()->MergeFrom(reply.shards());
    evicted += reply.evicted();
  }
  std::ranges::stable_sort(*manifest.mutable_shards(), {}, &pb::SavedShard::table);
  return manifest;
}

pb::Reply Cluster::load_from(const Path& folder, const pb::Manifest& manifest, pb::Load how) {
  how.set_model_folder(std::filesystem::absolute(folder));
  *how.mutable_manifest() = manifest;
  how.mutable_manifest()->clear_trainer_state();
  // With another tower, a row's gradients have another scale, so old optimizer state is useless.
  SettingValues ours = to_values(job_.settings());
  SettingValues theirs = to_values(manifest.settings());
  const auto same = [&](const char* key) { return ours[key] == theirs[key]; };
  how.set_keep_state(same("model.name") && same("table.optimizer"));
  how.set_keep_tower_state(same("model.name") && same("tower.optimizer"));
  pb::Command command;
  *command.mutable_load() = std::move(how);
  for (Member& worker : members_.of(kWorkers)) worker.dispensable = false;
  require_worker();
  members_.command_all(kWorkers, command);
  members_.command_all(kServers, command);
  const std::vector<pb::Reply> answers = members_.wait();
  pb::Reply reply = answers[0];
  for (const pb::Reply& each : answers) reply.set_expired(reply.expired() + each.expired());
  return reply;
}

void Cluster::load(const pb::Manifest& manifest, bool only_scoring) {
  pb::Load how;
  how.set_only_scoring(only_scoring);
  load_from(job_.model_folder(), manifest, how);
}

void Cluster::average_with(const pb::Manifest& manifest) {
  pb::Load how;
  how.set_average(true);
  load_from(job_.model_folder(), manifest, how);
}

pb::Reply Cluster::start_from(const Path& folder, const pb::Manifest& manifest,
                              const std::vector<int>& source_fields) {
  const uint32_t ours = setup_.signature().tables(0).dim();
  const uint32_t theirs = manifest.signature().tables(0).dim();
  if (ours > 0 && theirs > 0 && ours != theirs && has_embeddings(model_name(manifest))) {
    throw bad_input("{}: its embeddings have {} numbers, and model.dim is {}", folder.string(),
                    theirs, ours);
  }
  pb::Load how;
  how.set_as_start(true);
  how.set_new_tower(!has_same_outputs(manifest.signature(), signature()));
  how.mutable_source_fields()->Assign(source_fields.begin(), source_fields.end());
  return load_from(folder, manifest, how);
}

void run_attempts(Members& members, RunLog& log, const pb::Job& job, const pb::WorkerSetup& setup,
                  int& rollbacks, const std::function<void(Cluster&)>& attempt) {
  for (bool again = job.restarted();; again = true) {
    try {
      Cluster cluster(members, job, setup, again);
      return attempt(cluster);
    } catch (const Rollback& rollback) {
      if (members.control_server().interrupted()) throw interruption();
      members.control_server().set_unsaved(false);
      // A supervisor gives up sooner, with a better message. This limit is for roles without one.
      if (++rollbacks > 4 * static_cast<int>(job.max_restarts())) {
        throw failure("{}; that is {} losses with no checkpoint between them", rollback.what(),
                      rollbacks);
      }
      log.say(fmt::format("{}; starting the members afresh", rollback.what()));
      members.dismiss_all();
    }
  }
}

}  // namespace clickmill
