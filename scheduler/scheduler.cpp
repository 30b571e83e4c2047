#include "scheduler/scheduler.h"

#include "proto/role_link.h"
#include "scheduler/tasks.h"

namespace clickmill {

pb::Outcome run_scheduler(const SchedulerOptions& options, const pb::Job& job) {
  pb::Outcome outcome;
  try {
    Network network({options.secret});
    Channel channel = Channel::listen(network, options.address, options.socket);
    Members members(channel, static_cast<int>(job.workers()), static_cast<int>(job.servers()));
    RunLog log(stderr, job.terminal());
    Cluster cluster(members, job, log);
    outcome = job.task() == pb::Job::TRAIN ? run_training(job, cluster, log)
                                           : run_scoring(job, cluster, log);
    members.stop_all();
  } catch (const std::exception& error) {
    *outcome.mutable_failure() = to_failure(error);
  }
  outcome.set_workers(job.workers());
  outcome.set_servers(job.servers());
  return outcome;
}

}  // namespace clickmill
