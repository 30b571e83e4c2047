#include "scheduler/dispatch/dispatcher.h"

#include <set>

namespace clickmill {

std::vector<pb::Done> run_pass(Members& members, const pb::Pass& pass, const DealTo& deal_to,
                               const Members::Listener& listener) {
  pb::Order order;
  *order.mutable_pass() = pass;
  members.order_all(pb::Hello::WORKER, order);
  std::set<int> asking;
  const auto on_report = [&](const Member& worker, pb::Report& report) {
    if (report.wants_chunk()) asking.insert(worker.id);
    if (report.has_done()) asking.erase(worker.id);
    listener.on_report(worker, report);
  };
  const auto on_turn = [&] {
    if (listener.on_turn) listener.on_turn();
    // Those that joined last go first, or the first worker might take every chunk of a short log.
    const std::list<Member>& workers = members.of(pb::Hello::WORKER);
    auto place = static_cast<int>(workers.size());
    for (auto worker = workers.rbegin(); worker != workers.rend() && !asking.empty(); ++worker) {
      --place;
      std::optional<pb::Deal> deal =
          asking.contains(worker->id) ? deal_to(*worker, place) : std::nullopt;
      if (!deal) continue;
      asking.erase(worker->id);
      deal->set_workers(workers.size());
      *order.mutable_deal() = std::move(*deal);
      members.tell(*worker, order);
    }
  };
  return members.wait({on_report, listener.on_loss, on_turn});
}

}  // namespace clickmill
