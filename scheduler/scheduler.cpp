#include "scheduler/scheduler.h"

#include <glog/logging.h>

#include "base/os/role_log.h"
#include "net/join_file.h"
#include "proto/failure.h"
#include "proto/job_inputs.h"
#include "scheduler/tasks.h"

namespace clickmill {

namespace {

pb::Outcome run_task(const pb::Job& job, Members& members, RunLog& log) {
  require_unchanged_inputs(job);
  pb::Outcome outcome;
  try {
    outcome = job.task() == pb::Job::TRAIN ? run_training(job, members, log)
                                           : run_scoring(job, members, log);
  } catch (const Error& error) {
    // A changed file is then the cause, and the row that could not be read only a sign of it.
    if (error.exit_code() < kExitSignalBase) require_unchanged_inputs(job);
    throw;
  }
  require_unchanged_inputs(job);
  return outcome;
}

}  // namespace

void run_scheduler(const SchedulerOptions& options, pb::Job job, File outcome_file) {
  job.set_restarted(options.restarts > 0);
  if (!job.welcome().out().empty()) keep_role_log_in(log_file(job.welcome().out(), "scheduler"));
  Network network({secret_from_environment()});
  ControlServer control_server(Channel::listen(network, options.address, options.socket),
                               job.welcome(), options.heartbeat);
  pb::Outcome outcome;
  try {
    RunLog log(job.terminal());
    Members members(control_server, log, Seconds(job.join_timeout()));
    outcome = run_task(job, members, log);
    outcome.set_restarts(options.restarts + members.restarts());
  } catch (const std::exception& error) {
    LOG(WARNING) << error.what();
    *outcome.mutable_failure() = to_failure(error);
  }
  outcome.set_workers(job.workers());
  outcome.set_servers(job.servers());
  outcome_file.write(outcome.SerializeAsString());
  control_server.close(outcome.failure());
}

}  // namespace clickmill
