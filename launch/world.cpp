#include "launch/world.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <numeric>

#include <absl/cleanup/cleanup.h>
#include <mpi.h>
#include <sched.h>
#include <unistd.h>

#include "base/os/resources.h"
#include "compute/backend.h"
#include "launch/child.h"
#include "net/addresses.h"
#include "proto/gpus.h"

namespace clickmill {
namespace {

bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

// With few ranks, Open MPI binds each to one core by default, which a worker's threads would share.
void undo_binding() {
  cpu_set_t every_cpu;
  std::memset(&every_cpu, 0xff, sizeof(every_cpu));
  ::sched_setaffinity(0, sizeof(every_cpu), &every_cpu);
}

void take_cpus_of(pid_t process) {
  cpu_set_t cpus;
  if (::sched_getaffinity(process, sizeof(cpus), &cpus) == 0)
    ::sched_setaffinity(0, sizeof(cpus), &cpus);
}

// If srun binds a rank to the CPUs of one task, the host's other ranks have different CPUs.
bool pinned_by_srun() {
  const char* cpus = std::getenv("SLURM_CPUS_PER_TASK");
  return cpus != nullptr && !is_set("OMPI_COMM_WORLD_SIZE") && usable_cpus() <= std::atoi(cpus);
}

}  // namespace

World::World(bool may_use_mpi)
    : under_mpi_(may_use_mpi &&
                 (is_set("OMPI_COMM_WORLD_SIZE") || is_set("PMIX_RANK") || is_set("PMI_RANK"))) {
  if (!under_mpi_) return;
  die_with_parent(::getppid());  // Ranks outlive an mpirun that is killed.
  // Open MPI 4 says when it has bound a rank, and 5 never does.
  const bool bound = is_set("OMPI_MCA_orte_bound_at_launch") || is_set("PRTE_LAUNCHED");
  const bool asked = is_set("OMPI_MCA_hwloc_base_binding_policy");
  pinned_ = bound ? asked : pinned_by_srun();
  if (bound && !asked) undo_binding();
  if (!bound && !asked && is_set("OMPI_COMM_WORLD_SIZE")) take_cpus_of(::getppid());

  MPI_Init(nullptr, nullptr);
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  using Name = std::array<char, 256>;
  Name own{};
  host_name().copy(own.data(), own.size() - 1);
  std::vector<Name> names(size);
  MPI_Allgather(&own, sizeof(Name), MPI_CHAR, names.data(), sizeof(Name), MPI_CHAR, MPI_COMM_WORLD);
  hosts_.clear();
  for (const Name& name : names) hosts_.emplace_back(name.data());
}

World::~World() {
  pb::Plan none;
  share(none);
}

void World::require_one_job() const {
  const char* tasks = std::getenv("SLURM_STEP_NUM_TASKS");
  if (tasks == nullptr || std::atoi(tasks) <= 1 || hosts_.size() > 1 ||
      is_set("OMPI_COMM_WORLD_SIZE"))
    return;
  throw bad_input(
      "srun started {} tasks that cannot find each other, so each would run the whole job; add "
      "--mpi=pmix, or if each has a job of its own, unset SLURM_STEP_NUM_TASKS",
      std::atoi(tasks));
}

void World::broadcast(pb::Plan& plan) {
  std::string bytes = plan.SerializeAsString();
  auto size = static_cast<int>(bytes.size());
  MPI_Bcast(&size, 1, MPI_INT, 0, MPI_COMM_WORLD);
  bytes.resize(size);
  MPI_Bcast(bytes.data(), size, MPI_CHAR, 0, MPI_COMM_WORLD);
  if (!plan.ParseFromString(bytes)) throw failure("the plan from rank 0 cannot be read");
}

std::vector<pb::Gpus> World::gather_gpus() {
  if (!under_mpi_) return {gpus_from(list_gpus)};
  if (rank_ == 0) {
    pb::Plan question;
    question.set_asks_for_gpus(true);
    broadcast(question);
  }
  const std::string own = gpus_from(list_gpus).SerializeAsString();
  const auto size = static_cast<int>(own.size());
  std::vector<int> sizes(hosts_.size());
  MPI_Allgather(&size, 1, MPI_INT, sizes.data(), 1, MPI_INT, MPI_COMM_WORLD);
  std::vector<int> starts(sizes.size());
  std::exclusive_scan(sizes.begin(), sizes.end(), starts.begin(), 0);
  std::string all(starts.back() + sizes.back(), '\0');
  MPI_Allgatherv(own.data(), size, MPI_CHAR, all.data(), sizes.data(), starts.data(), MPI_CHAR,
                 MPI_COMM_WORLD);
  std::vector<pb::Gpus> gpus(sizes.size());
  for (size_t rank = 0; rank < gpus.size(); ++rank) {
    if (!gpus[rank].ParseFromArray(all.data() + starts[rank], sizes[rank]))
      throw failure("the list of GPUs from rank {} cannot be read", rank);
  }
  return gpus;
}

void World::share(pb::Plan& plan, const std::function<void()>& meanwhile) {
  if (!under_mpi_ || std::exchange(shared_, true)) return;
  const absl::Cleanup finalize = [] { MPI_Finalize(); };  // It waits for all ranks.
  for (broadcast(plan); plan.asks_for_gpus(); broadcast(plan)) gather_gpus();
  if (meanwhile) meanwhile();
}

bool progress_on_terminal(const World& world) {
  return !world.under_mpi() && ::isatty(STDERR_FILENO) == 1;
}

}  // namespace clickmill
