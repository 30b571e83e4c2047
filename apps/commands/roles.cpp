// The commands that play one role. A supervisor starts them, and so may a user.

#include <csignal>

#include <sys/prctl.h>
#include <unistd.h>

#include "apps/commands/commands.h"
#include "apps/commands/train.h"
#include "base/error.h"
#include "base/os/pages.h"
#include "base/os/process.h"
#include "base/os/resources.h"
#include "base/os/role_log.h"
#include "net/addresses.h"
#include "ps/server.h"
#include "scheduler/scheduler.h"
#include "worker/worker.h"

namespace clickmill {
namespace {

constexpr const char* kRolesGroup = "Roles, for a cluster that you start by hand";
constexpr const char* kHidden = "";

void become_role() {
  block_role_signals();
  ::prctl(PR_SET_NAME, "clickmill");  // Otherwise it is named after the link that ran it.
  start_role_log();
  keep_freed_memory();
  raise_file_limit();
}

void add_supervised_flags(CLI::App& command, Heartbeat& heartbeat, int& restarts) {
  command.add_option("--heartbeat-fd", heartbeat.descriptor)->group(kHidden);
  command.add_option("--restarts", restarts)->group(kHidden);
}

// Run by a user, `scheduler` is `train` without servers or workers: it supervises a child process
// that is the real scheduler.
void add_scheduler(CLI::App& program, World& world) {
  struct Options {
    SchedulerOptions scheduler;
    int job = -1;
    int outcome = -1;
  };
  const auto options = std::make_shared<Options>();
  CLI::App& command =
      *program
           .add_subcommand("scheduler",
                           "Train as `train` does, with servers and workers that join it")
           ->group(kRolesGroup);
  command.footer(
      "Example:\n  clickmill scheduler --workers 8 --servers 2 --model deepfm --data log.gz --out "
      "model");
  const std::function<void()> train = add_train_options(command, world, /*by_hand=*/true);
  command.add_option("--listen", options->scheduler.address)->group(kHidden);
  command.add_option("--socket-fd", options->scheduler.socket)->group(kHidden);
  command.add_option("--job-fd", options->job)->group(kHidden);
  command.add_option("--outcome-fd", options->outcome)->group(kHidden);
  add_supervised_flags(command, options->scheduler.heartbeat, options->scheduler.restarts);
  command.callback([options, train] {
    if (options->job < 0 && !options->scheduler.address.empty()) {
      throw bad_input(
          "say where to listen with --set cluster.interface=NAME and --set cluster.port=N");
    }
    if (options->job < 0) return train();
    become_role();
    pb::Job job;
    if (!job.ParseFromString(File(options->job, "--job-fd").read_all()))
      throw bad_input("--job-fd holds no job");
    run_scheduler(options->scheduler, job, File(options->outcome, "--outcome-fd"));
  });
}

CLI::App& add_member(CLI::App& program, const std::string& role, const char* help,
                     RoleOptions& options) {
  CLI::App& command = *program.add_subcommand(role, help)->group(kRolesGroup);
  command.footer(fmt::format("Example:\n  clickmill {} --join model", role));
  options.name = fmt::format("{}-{}-{}", role, host_name(), ::getpid());
  command
      .add_option("--join", options.join,
                  "The job's --out folder; or its scheduler, with the secret in CLICKMILL_SECRET")
      ->type_name("DIR|HOST:PORT")
      ->required();
  command
      .add_option("--join-timeout", options.join_timeout, "How long to wait for the scheduler (60)")
      ->type_name("SECONDS")
      ->check(CLI::PositiveNumber);
  command.add_option("--threads", options.threads, "Its threads")
      ->type_name("N")
      ->check(CLI::Range(1, 1024));
  command.add_option("--name", options.name)->group(kHidden);
  add_supervised_flags(command, options.heartbeat, options.restarts);
  return command;
}

void add_server(CLI::App& program) {
  struct Options : RoleOptions {
    int on_host = 1;
  };
  const auto options = std::make_shared<Options>();
  options->threads = std::max(1, usable_cpus() / kCpusPerShardServer);
  CLI::App& command = add_member(program, "server", "Hold a share of a job's table", *options);
  command
      .add_option("--on-host", options->on_host, "How many servers share this host's memory (1)")
      ->type_name("N")
      ->check(CLI::PositiveNumber);
  command.callback([options] {
    become_role();
    run_server(*options, options->on_host);
  });
}

void add_worker(CLI::App& program) {
  const auto options = std::make_shared<RoleOptions>();
  options->threads = usable_cpus();
  CLI::App& command =
      add_member(program, "worker", "Read a job's rows and run its tower", *options);
  command.callback([options] {
    // OpenMP reads its settings as the program loads.
    if (std::getenv(kSpinVariable) == nullptr && ::setenv(kSpinVariable, kShortSpins, 0) == 0)
      replace_process();
    become_role();
    run_worker(*options);
  });
}

}  // namespace

void add_role_commands(CLI::App& program, World& world) {
  add_scheduler(program, world);
  add_server(program);
  add_worker(program);
}

}  // namespace clickmill
