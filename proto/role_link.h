#pragma once

#include <functional>
#include <string>

#include "proto/channel.h"
#include "proto/control.pb.h"

namespace clickmill {

// How a role finds its job.
struct RoleOptions {
  std::string scheduler;  // Its address.
  std::string secret;
  int threads = 1;
};

// A server's or a worker's line to the scheduler.
class RoleLink {
 public:
  RoleLink(Network& network, const RoleOptions& options, pb::Hello::Role role);

  // Carries out orders until told to stop. If one throws, the scheduler is told and ends the job,
  // so that the user sees one message however many roles fail.
  void obey(const std::function<pb::Done(const pb::Order&)>& carry_out);

  void report(const pb::Report& report) { channel_.send(report); }

 private:
  Channel channel_;
};

pb::Failure to_failure(const std::exception& error);

}  // namespace clickmill
