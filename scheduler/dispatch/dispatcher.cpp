#include "scheduler/dispatch/dispatcher.h"

#include <set>

namespace clickmill {

std::vector<pb::Reply> run_pass(Members& members, const pb::Pass& pass, const AssignTo& assign_to,
                                const Members::Listener& listener) {
  pb::Command command;
  *command.mutable_pass() = pass;
  members.command_all(pb::Hello::WORKER, command);
  std::set<int> asking;
  const auto on_report = [&](const Member& worker, pb::Report& report) {
    if (report.wants_chunk()) asking.insert(worker.id);
    if (report.has_reply()) asking.erase(worker.id);
    listener.on_report(worker, report);
  };
  const auto on_turn = [&] {
    if (listener.on_turn) listener.on_turn();
    // The newest workers go first, or the oldest might take every chunk of a small dataset.
    const std::list<Member>& workers = members.of(pb::Hello::WORKER);
    auto seniority = static_cast<int>(workers.size());
    for (auto worker = workers.rbegin(); worker != workers.rend() && !asking.empty(); ++worker) {
      --seniority;
      std::optional<pb::Assignment> assignment =
          asking.contains(worker->id) ? assign_to(*worker, seniority) : std::nullopt;
      if (!assignment) continue;
      asking.erase(worker->id);
      assignment->set_workers(workers.size());
      *command.mutable_assignment() = std::move(*assignment);
      members.tell(*worker, command);
    }
  };
  return members.wait({on_report, listener.on_loss, on_turn});
}

}  // namespace clickmill
