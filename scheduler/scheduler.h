#pragma once

#include <string>

#include "proto/control.pb.h"

namespace clickmill {

struct SchedulerOptions {
  std::string address;
  int socket = -1;  // A TCP socket that already listens there.
  std::string secret;
};

// The scheduler role: runs the job from start to end. Progress goes to standard error, and
// predictions to standard output. A failure is returned in the outcome.
pb::Outcome run_scheduler(const SchedulerOptions& options, const pb::Job& job);

}  // namespace clickmill
