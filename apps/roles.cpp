// The commands by which a supervisor starts one role.

#include <cstdlib>

#include <glog/logging.h>
#include <sys/resource.h>

#include "apps/commands.h"
#include "core/base/error.h"
#include "core/base/pages.h"
#include "ps/server.h"
#include "scheduler/scheduler.h"
#include "worker/worker.h"

namespace clickmill {
namespace {

// Readies the process for a role, and returns the job's secret, which a command line would expose.
std::string become_role(const char* name) {
  FLAGS_logtostderr = true;
  google::InitGoogleLogging(name);
  keep_freed_memory();
  rlimit files{};  // A large cluster has more sockets than the usual soft limit.
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &files);
  const char* secret = std::getenv("CLICKMILL_SECRET");
  return secret == nullptr ? "" : secret;
}

CLI::App& add_role(CLI::App& program, const char* name, const char* help) {
  return *program.add_subcommand(name, help)->group("Roles, which the commands above start");
}

void add_member_flags(CLI::App& command, RoleOptions& options) {
  command.add_option("--join", options.scheduler, "The scheduler's address")->required();
  command.add_option("--threads", options.threads)->check(CLI::PositiveNumber);
}

void add_scheduler(CLI::App& program) {
  struct Options {
    SchedulerOptions scheduler;
    int job = -1;
    int outcome = -1;
  };
  const auto options = std::make_shared<Options>();
  CLI::App& command = add_role(program, "scheduler", "Deal the log and order the other roles");
  command.add_option("--listen", options->scheduler.address, "Its address")->required();
  command.add_option("--socket-fd", options->scheduler.socket, "A TCP socket that listens there");
  command.add_option("--job-fd", options->job, "A file that holds the job")->required();
  command.add_option("--outcome-fd", options->outcome, "A file for the result")->required();
  command.callback([options] {
    options->scheduler.secret = become_role("scheduler");
    pb::Job job;
    if (!job.ParseFromString(File(options->job, "--job-fd").read_all())) {
      throw bad_input("--job-fd holds no job");
    }
    File(options->outcome, "--outcome-fd")
        .write(run_scheduler(options->scheduler, job).SerializeAsString());
  });
}

void add_server(CLI::App& program) {
  const auto options = std::make_shared<std::pair<RoleOptions, ServerAddress>>();
  CLI::App& command = add_role(program, "server", "Hold a share of the table");
  add_member_flags(command, options->first);
  command.add_option("--listen", options->second.listen, "ipc://PATH or tcp://IP")->required();
  command.add_option("--host", options->second.host, "The name by which workers reach this host");
  command.callback([options] {
    options->first.secret = become_role("server");
    run_server(options->first, options->second);
  });
}

void add_worker(CLI::App& program) {
  const auto options = std::make_shared<std::pair<RoleOptions, int>>();
  CLI::App& command = add_role(program, "worker", "Read rows and run the tower");
  add_member_flags(command, options->first);
  command.add_option("--seat", options->second, "Its number on this host, which picks its GPU")
      ->check(CLI::NonNegativeNumber);
  command.callback([options] {
    options->first.secret = become_role("worker");
    run_worker(options->first, options->second);
  });
}

}  // namespace

void add_role_commands(CLI::App& program) {
  add_scheduler(program);
  add_server(program);
  add_worker(program);
}

}  // namespace clickmill
