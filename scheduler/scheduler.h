#pragma once

#include <string>

#include "base/os/file.h"
#include "base/os/liveness.h"
#include "proto/control.pb.h"

namespace clickmill {

struct SchedulerOptions {
  std::string address;
  int socket = -1;  // A TCP socket that already listens there.
  Heartbeat heartbeat;
  int restarts = 0;
};

// The scheduler role: runs the job from start to end. Progress goes to standard error, and
// predictions to standard output. The outcome, which may be a failure, goes to the file.
void run_scheduler(const SchedulerOptions& options, pb::Job job, File outcome_file);

}  // namespace clickmill
