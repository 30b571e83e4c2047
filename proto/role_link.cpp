#include "proto/role_link.h"

#include "core/base/error.h"

namespace clickmill {

RoleLink::RoleLink(Network& network, const RoleOptions& options, pb::Hello::Role role)
    : channel_(Channel::connect(network, options.scheduler)) {
  pb::Report hello;
  hello.mutable_hello()->set_role(role);
  hello.mutable_hello()->set_version(CLICKMILL_VERSION);
  hello.mutable_hello()->set_threads(options.threads);
  report(hello);
}

void RoleLink::obey(const std::function<pb::Done(const pb::Order&)>& carry_out) {
  for (;;) {
    const auto order = channel_.receive_as<pb::Order>();
    if (order.stop()) return;
    pb::Report answer;
    try {
      *answer.mutable_done() = carry_out(order);
    } catch (const std::exception& error) {
      *answer.mutable_failure() = to_failure(error);
    }
    report(answer);
  }
}

pb::Failure to_failure(const std::exception& error) {
  pb::Failure failure;
  failure.set_exit_code(exit_code_of(error));
  failure.set_message(error.what());
  return failure;
}

}  // namespace clickmill
