#include "launch/supervisor.h"

#include <algorithm>
#include <set>
#include <tuple>

#include <fmt/format.h>

#include "base/error.h"
#include "base/os/resources.h"
#include "base/text/text.h"
#include "launch/gpus.h"
#include "launch/placement.h"
#include "launch/rendezvous.h"
#include "launch/roles.h"
#include "net/addresses.h"
#include "proto/failure.h"
#include "proto/job_inputs.h"

namespace clickmill {
namespace {

void start_members(const World& world, const pb::Plan& plan, Roles& roles) {
  const auto start = [&](const std::string& role, size_t index, uint32_t asked_threads,
                         int fair_threads, ChildOptions options) {
    const std::string name = fmt::format("{}-{}", role, index);
    options.arguments.insert(options.arguments.begin(), {role, "--name", name});
    options.add("--join", fmt::to_string(fmt::join(plan.addresses(), ",")));
    options.add("--join-timeout", fmt::to_string(plan.join_timeout()));
    options.add("--threads",
                std::to_string(asked_threads > 0 ? asked_threads : std::max(1, fair_threads)));
    options.own_group = world.under_mpi();  // mpirun sends signals to a rank's whole group.
    roles.start(name, std::move(options));
  };
  const int cpus = usable_cpus();
  const std::vector<int> servers = place_roles(world.hosts(), static_cast<int>(plan.servers()));
  for (size_t i = 0; i < servers.size(); ++i) {
    if (servers[i] == world.rank())
      start("server", i, plan.server_threads(),
            cpus / kCpusPerShardServer / sharing_cpus(world, servers),
            {{"--on-host", std::to_string(on_this_host(world, servers))}});
  }
  const std::vector<int> workers(plan.worker_ranks().begin(), plan.worker_ranks().end());
  for (size_t i = 0; i < workers.size(); ++i) {
    if (workers[i] != world.rank()) continue;
    start("worker", i, plan.worker_threads(), cpus / sharing_cpus(world, workers),
          {.environment = {fmt::format("{}={}", kSpinVariable, kShortSpins)}});
  }
}

void check_can_follow(const World& world, const pb::Plan& plan) {
  if (plan.version() != CLICKMILL_VERSION) {
    throw bad_input("{} runs clickmill {}, and {} runs {}", world.hosts()[world.rank()],
                    CLICKMILL_VERSION, world.hosts()[0], plan.version());
  }
  own_ips(plan.welcome().interface());  // Throws if this host lacks it.
  if (world.hosts()[world.rank()] != world.hosts()[0])
    check_reach({plan.addresses().begin(), plan.addresses().end()});
}

pb::Plan plan_for(World& world, int hosts, pb::Job& job, const ClusterSettings& settings) {
  const bool trains = job.task() == pb::Job::TRAIN;
  pb::Plan plan;
  plan.set_version(CLICKMILL_VERSION);
  for (const int rank : place_roles(world.hosts(), settings.workers.value_or(world.hosts().size())))
    plan.add_worker_ranks(rank);
  plan.set_servers(settings.servers.value_or(!trains && hosts == 1 ? 0 : hosts));
  plan.set_worker_threads(settings.threads.value_or(0));
  plan.set_server_threads(settings.server_threads.value_or(0));
  plan.set_join_timeout(settings.join_timeout);
  plan.set_max_restarts(settings.max_restarts);
  adapt_to_gpus(world, hosts, settings, job, plan);
  pb::Welcome& welcome = *plan.mutable_welcome();
  welcome.set_timeout(settings.timeout);
  welcome.set_interface(settings.interface);
  welcome.set_unencrypted_shards(!settings.encrypt);
  welcome.set_shares_memory(settings.shared_memory);
  welcome.set_sends_bfloats(settings.bfloat_rows);
  if (trains) welcome.set_out(std::filesystem::absolute(job.model_folder()));

  job.set_id(unique_suffix());
  job.set_workers(plan.worker_ranks_size());
  if (!settings.by_hand) job.set_workers_on_host((job.workers() + hosts - 1) / hosts);
  job.set_servers(plan.servers());
  job.set_join_timeout(plan.join_timeout());
  job.set_max_restarts(plan.max_restarts());
  *job.mutable_welcome() = welcome;
  return plan;
}

}  // namespace

pb::Outcome run_job(World& world, const Interrupts& interrupts, pb::Job job,
                    const ClusterSettings& settings, int output) {
  const auto hosts = static_cast<int>(std::set(world.hosts().begin(), world.hosts().end()).size());
  if (!settings.by_hand) world.require_one_job();
  pb::Plan plan = plan_for(world, hosts, job, settings);
  std::list<PipedInput> pipes = find_inputs(job, [&] { interrupts.check(); });
  const Rendezvous rendezvous(settings, hosts > 1 || settings.by_hand);
  job.set_private_folder(rendezvous.folder());
  plan.set_secret(rendezvous.join_info().secret);
  plan.mutable_addresses()->Assign(rendezvous.join_info().addresses.begin(),
                                   rendezvous.join_info().addresses.end());
  std::optional<JoinFile> posted;
  if (job.task() == pb::Job::TRAIN) posted.emplace(job.model_folder(), rendezvous.join_info());
  world.share(plan);
  if (settings.by_hand)
    tell_user(fmt::format("the scheduler listens at {}\n", fmt::join(plan.addresses(), " and ")));

  File job_file = File::in_memory("job");
  job_file.write(job.SerializeAsString());
  const File outcome_file = File::in_memory("outcome");
  ChildOptions scheduler{.arguments = {"scheduler", "--listen", rendezvous.listen_address()},
                         .standard_output = output,
                         .own_group = world.under_mpi()};
  scheduler.inherit("--job-fd", job_file.descriptor());
  scheduler.inherit("--outcome-fd", outcome_file.descriptor());
  if (rendezvous.socket() >= 0) scheduler.inherit("--socket-fd", rendezvous.socket());

  Roles roles(plan);
  // A restarted scheduler could not tell which predictions have been written.
  roles.start("scheduler", scheduler, /*restartable=*/job.task() != pb::Job::PREDICT);
  if (!settings.by_hand) start_members(world, plan, roles);
  pb::Outcome outcome;
  roles.wait(interrupts, [&](const std::string& name) {
    if (name != "scheduler") return false;
    std::ignore = outcome.ParseFromString(outcome_file.read_all());
    return outcome.workers() > 0 || roles.interrupt() != 0;
  });
  if (roles.interrupt() != 0) {
    const bool saved = outcome.failure().exit_code() > kExitSignalBase;
    throw saved ? Error(kExitSignalBase + roles.interrupt(), outcome.failure().message())
                : interruption(roles.interrupt());
  }
  for (PipedInput& pipe : pipes) pipe.check();
  if (outcome.has_failure()) throw to_error(outcome.failure());
  if (outcome.workers() == 0) throw failure("the scheduler ended without a result");
  return outcome;
}

void follow_job(World& world) {
  const Interrupts interrupts;
  pb::Plan plan;
  // Check while rank 0 waits, so that a job which ends at once is not taken for an unreachable one.
  world.share(plan, [&] {
    if (!plan.addresses().empty()) check_can_follow(world, plan);
  });
  if (plan.addresses().empty()) return;
  Roles roles(plan);
  start_members(world, plan, roles);
  try {
    roles.wait(interrupts);
    if (roles.interrupt() != 0) throw interruption(roles.interrupt());
  } catch (const Error& error) {
    // mpirun stops every rank when one fails, and that one has said why.
    throw error.exit_code() > kExitSignalBase ? Error(error.exit_code(), "") : error;
  }
}

}  // namespace clickmill
