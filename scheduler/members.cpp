#include "scheduler/members.h"

#include <algorithm>

#include "core/base/error.h"

namespace clickmill {

Members::Members(Channel& channel, int workers, int servers) : channel_(channel) {
  constexpr std::chrono::seconds kPatience{120};
  while (count(pb::Hello::WORKER) < workers || count(pb::Hello::SERVER) < servers) {
    const std::optional<Packet> packet = channel_.receive(kPatience);
    if (!packet) {
      throw failure("after {} s, only {} of {} workers and {} of {} servers have reached {}",
                    kPatience.count(), count(pb::Hello::WORKER), workers, count(pb::Hello::SERVER),
                    servers, channel_.address());
    }
    pb::Report report;
    if (!packet->parse(report) || !report.has_hello()) continue;
    const pb::Hello& hello = report.hello();
    if (hello.version() != CLICKMILL_VERSION || !pb::Hello::Role_IsValid(hello.role())) {
      throw failure("a member runs clickmill {}, and the scheduler {}", hello.version(),
                    CLICKMILL_VERSION);
    }
    members_[hello.role()].push_back({packet->peer, static_cast<int>(hello.threads())});
  }
}

void Members::order(Role role, int index, const pb::Order& order) {
  ordered_.push_back(members_[role][index].peer);
  channel_.send_to(ordered_.back(), order);
}

void Members::order_all(Role role, const pb::Order& order) {
  for (int index = 0; index < count(role); ++index) this->order(role, index, order);
}

std::vector<pb::Done> Members::wait(const Listener& listener) {
  std::vector<pb::Done> answers(ordered_.size());
  for (size_t waiting = answers.size(); waiting > 0;) {
    const Packet packet = channel_.receive();
    pb::Report report;
    if (!packet.parse(report)) continue;
    if (report.has_failure()) throw Error(report.failure().exit_code(), report.failure().message());
    if (!report.has_done()) {
      if (listener) listener(packet.peer, report);
    } else if (const auto from = std::ranges::find(ordered_, packet.peer); from != ordered_.end()) {
      answers[from - ordered_.begin()] = std::move(*report.mutable_done());
      from->clear();
      --waiting;
    }
  }
  ordered_.clear();
  return answers;
}

void Members::stop_all() {
  pb::Order stop;
  stop.set_stop(true);
  order_all(pb::Hello::WORKER, stop);
  order_all(pb::Hello::SERVER, stop);
}

}  // namespace clickmill
