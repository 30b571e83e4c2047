#include "launch/supervisor.h"

#include <algorithm>
#include <cstring>
#include <list>
#include <set>

#include <sys/wait.h>

#include "core/base/cpus.h"
#include "core/base/error.h"
#include "launch/child.h"
#include "launch/gpus.h"
#include "launch/meeting_place.h"

namespace clickmill {
namespace {

// The roles of one rank.
class Roles {
 public:
  Roles(const World& world, const pb::Plan& plan) : world_(world), plan_(plan) {}
  Roles(const Roles&) = delete;
  Roles& operator=(const Roles&) = delete;
  ~Roles() {
    for (const Role& role : roles_) role.child.kill();  // All at once, before any is waited for.
  }

  void start(ChildOptions options) {
    options.environment.push_back("CLICKMILL_SECRET=" + plan_.secret());
    // mpirun sends signals to a rank's whole group.
    options.own_group = world_.under_mpi();
    roles_.emplace_back(options);
  }

  void start_members() {
    const int cpus = usable_cpus();
    const std::vector<int> servers = place_roles(world_.hosts(), static_cast<int>(plan_.servers()));
    for (size_t i = 0; i < servers.size(); ++i) {
      if (servers[i] != world_.rank()) continue;
      constexpr int kCpusPerLane = 8;
      ChildOptions server =
          member("server", plan_.server_threads(), cpus / kCpusPerLane / sharing_cpus(servers));
      const bool tcp = !plan_.secret().empty();
      add(server, "--listen",
          tcp ? "tcp://" + interface_address(plan_.interface())
              : fmt::format("{}-{}", plan_.scheduler(), i));
      if (tcp && plan_.interface().empty()) add(server, "--host", world_.hosts()[world_.rank()]);
      start(server);
    }
    const std::vector<int> workers = place_roles(world_.hosts(), static_cast<int>(plan_.workers()));
    for (const int seat : seats_of_rank(world_.hosts(), workers, world_.rank())) {
      ChildOptions worker = member("worker", plan_.worker_threads(), cpus / sharing_cpus(workers));
      add(worker, "--seat", std::to_string(seat));
      // OpenMP's threads spin for milliseconds by default, on cores that readers and servers need.
      worker.environment.emplace_back("GOMP_SPINCOUNT=3000");
      start(worker);
    }
  }

  // Returns when all have ended well, and throws as soon as one has not.
  void wait(const Interrupts& interrupts, const std::function<void()>& on_scheduler_end = nullptr) {
    for (;;) {
      for (auto role = roles_.begin(); role != roles_.end();) {
        const std::optional<int> status = role->child.status();
        if (status && *status != 0) {
          interrupts.check();
          throw death_of(*role, *status);
        }
        if (status && role->name == "scheduler") on_scheduler_end();
        role = status ? roles_.erase(role) : std::next(role);
      }
      if (roles_.empty()) return;
      interrupts.wait_for_child();
    }
  }

  static void add(ChildOptions& options, const std::string& flag, const std::string& value) {
    options.arguments.insert(options.arguments.end(), {flag, value});
  }

 private:
  struct Role {
    explicit Role(const ChildOptions& options) : name(options.arguments[0]), child(options) {}

    std::string name;
    Child child;
  };

  ChildOptions member(const std::string& role, uint32_t asked_threads, int fair_threads) const {
    const auto threads = asked_threads > 0 ? asked_threads : std::max(1, fair_threads);
    return {{role, "--join", plan_.scheduler(), "--threads", std::to_string(threads)}};
  }

  // How many of the roles on these ranks run on this rank's CPUs.
  int sharing_cpus(const std::vector<int>& ranks) const {
    return static_cast<int>(std::ranges::count_if(ranks, [&](int rank) {
      return world_.pinned() ? rank == world_.rank()
                             : world_.hosts()[rank] == world_.hosts()[world_.rank()];
    }));
  }

  static Error death_of(const Role& role, int status) {
    const std::string who = fmt::format("the {} with process id {}", role.name, role.child.pid());
    if (!WIFSIGNALED(status)) {
      return failure("{} ended with exit code {}", who, WEXITSTATUS(status));
    }
    // Whoever was reading the predictions has had enough.
    if (WTERMSIG(status) == SIGPIPE) return {kExitSignalBase + SIGPIPE, ""};
    return failure("{} died: {}{}", who, ::strsignal(WTERMSIG(status)),
                   WTERMSIG(status) == SIGKILL ? " (is the host out of memory?)" : "");
  }

  const World& world_;
  const pb::Plan& plan_;
  std::list<Role> roles_;
};

}  // namespace

pb::Outcome run_job(World& world, const Interrupts& interrupts, pb::Job job,
                    const ClusterSettings& settings, int output) {
  const auto hosts = static_cast<int>(std::set(world.hosts().begin(), world.hosts().end()).size());
  const bool maps_table = job.task() != pb::Job::TRAIN && hosts == 1;
  pb::Plan plan;
  plan.set_workers(settings.workers.value_or(world.hosts().size()));
  plan.set_servers(settings.servers.value_or(maps_table ? 0 : hosts));
  plan.set_worker_threads(settings.threads.value_or(0));
  plan.set_server_threads(settings.server_threads.value_or(0));
  plan.set_interface(settings.interface);
  adapt_to_gpus(plan, job, settings, hosts);
  const MeetingPlace place(plan, hosts == 1 ? "" : world.hosts()[0]);
  world.share(plan);

  job.set_workers(plan.workers());
  job.set_servers(plan.servers());
  File job_file = File::in_memory("job");
  job_file.write(job.SerializeAsString());
  const File outcome_file = File::in_memory("outcome");
  ChildOptions scheduler{.arguments = {"scheduler", "--listen", place.listen_address()},
                         .standard_output = output};
  for (const auto& [flag, descriptor] : {std::pair{"--job-fd", job_file.descriptor()},
                                         {"--outcome-fd", outcome_file.descriptor()},
                                         {"--socket-fd", place.socket()}}) {
    if (descriptor < 0) continue;
    Roles::add(scheduler, flag, std::to_string(descriptor));
    scheduler.descriptors.push_back(descriptor);
  }

  Roles roles(world, plan);
  roles.start(scheduler);
  roles.start_members();
  pb::Outcome outcome;
  roles.wait(interrupts, [&] {
    outcome.ParseFromString(outcome_file.read_all());
    if (outcome.has_failure()) {
      throw Error(outcome.failure().exit_code(), outcome.failure().message());
    }
  });
  return outcome;
}

void follow_job(World& world) {
  pb::Plan plan;
  world.share(plan);
  if (plan.scheduler().empty()) return;
  const Interrupts interrupts;
  Roles roles(world, plan);
  roles.start_members();
  try {
    roles.wait(interrupts);
  } catch (const Error& error) {
    // mpirun stops every rank when one fails, and that one has said why.
    throw error.exit_code() > kExitSignalBase ? Error(error.exit_code(), "") : error;
  }
}

}  // namespace clickmill
