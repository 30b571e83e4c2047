#include "launch/world.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include <absl/cleanup/cleanup.h>
#include <mpi.h>
#include <sched.h>
#include <unistd.h>

#include "core/base/resources.h"
#include "launch/child.h"
#include "net/addresses.h"

namespace clickmill {
namespace {

bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

// Unasked, Open MPI binds each of a few ranks to one core, which a worker's threads would share.
void undo_binding() {
  cpu_set_t every_cpu;
  std::memset(&every_cpu, 0xff, sizeof(every_cpu));
  ::sched_setaffinity(0, sizeof(every_cpu), &every_cpu);
}

// Where srun binds a rank to the CPUs of one task, the host's other ranks have others.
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
  const bool bound = is_set("OMPI_MCA_orte_bound_at_launch");
  pinned_ = bound ? is_set("OMPI_MCA_hwloc_base_binding_policy") : pinned_by_srun();
  if (bound && !pinned_) undo_binding();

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

void World::share(pb::Plan& plan, const std::function<void()>& meanwhile) {
  if (!under_mpi_ || std::exchange(shared_, true)) return;
  std::string bytes = plan.SerializeAsString();
  auto size = static_cast<int>(bytes.size());
  MPI_Bcast(&size, 1, MPI_INT, 0, MPI_COMM_WORLD);
  bytes.resize(size);
  MPI_Bcast(bytes.data(), size, MPI_CHAR, 0, MPI_COMM_WORLD);
  const absl::Cleanup finalize = [] { MPI_Finalize(); };  // It waits for all ranks.
  if (!plan.ParseFromString(bytes)) throw failure("the plan from rank 0 cannot be read");
  if (meanwhile) meanwhile();
}

bool progress_on_terminal(const World& world) {
  return !world.under_mpi() && ::isatty(STDERR_FILENO) == 1;
}

}  // namespace clickmill
