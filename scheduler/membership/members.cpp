#include "scheduler/membership/members.h"

#include <algorithm>

#include "base/error.h"
#include "base/text/text.h"
#include "proto/failure.h"

namespace clickmill {

void Members::gather(size_t workers, size_t servers, bool accept_fewer) {
  using namespace std::chrono_literals;
  const auto tally = [&] {
    return fmt::format("{} of {} and {} of {}", newcomers(pb::Hello::WORKER),
                       count_of(workers, "worker"), newcomers(pb::Hello::SERVER),
                       count_of(servers, "server"));
  };
  bool said = false;
  for (SilenceTimer silence;; take_event({})) {
    const Seconds waited = silence.after(0);
    if (newcomers(pb::Hello::WORKER) >= (accept_fewer && waited > 3s ? 1 : workers) &&
        newcomers(pb::Hello::SERVER) >= servers) {
      break;
    }
    if (control_server_.interrupted()) throw interruption();
    if (waited > 10s && !std::exchange(said, true))
      log_.say("waiting: " + tally() + " have joined");
    if (waited > join_timeout_) {
      throw failure(
          "after {} s, only {} have joined; see cluster.join_timeout and cluster.interface",
          join_timeout_.count(), tally());
    }
  }
  started_ = true;
}

Member& Members::enlist(Role role) {
  active_[role].splice(active_[role].end(), waiting_[role], waiting_[role].begin());
  Member& member = active_[role].back();
  member.id = next_id_[role]++;
  return member;
}

void Members::command(const Member& member, const pb::Command& command) {
  commanded_.push_back(member.peer);
  answers_[member.peer];
  ++unanswered_;
  tell(member, command);
}

void Members::command_all(Role role, const pb::Command& command) {
  for (const Member& member : active_[role]) this->command(member, command);
}

std::vector<pb::Reply> Members::wait(const Listener& listener) {
  while (unanswered_ > 0) {
    take_event(listener);
    if (listener.on_turn) listener.on_turn();
  }
  std::vector<pb::Reply> answers;
  for (const std::string& peer : std::exchange(commanded_, {})) {
    if (answers_[peer]) answers.push_back(std::move(*answers_[peer]));
  }
  answers_.clear();
  return answers;
}

void Members::take_event(const Listener& listener) {
  std::optional<ControlServer::Event> event = control_server_.next();
  if (!event) return;
  if (event->report && event->report->has_hello()) {
    const pb::Hello& hello = event->report->hello();
    if (hello.supervised()) restarts_[hello.name()] = hello.restarts();
    log_.record("joined", {{"name", hello.name()}});
    return waiting_[hello.role()].push_back({event->peer, hello});
  }
  for (std::list<Member>* list : {&active_[0], &active_[1], &waiting_[0], &waiting_[1]}) {
    const auto member = std::ranges::find(*list, event->peer, &Member::peer);
    if (member != list->end()) return take_from(*list, member, *event, listener);
  }
  // The control server has refused this peer. A job that is under way can do without it.
  if (!event->report || !event->report->has_failure() || event->why.empty()) return;
  if (!started_) throw to_error(event->report->failure());
  log_.say(event->report->failure().message());
}

void Members::take_from(std::list<Member>& list, std::list<Member>::iterator member,
                        ControlServer::Event& event, const Listener& listener) {
  const auto awaited = answers_.find(member->peer);
  const bool owes_answer = awaited != answers_.end() && !awaited->second;
  if (event.report && event.report->has_failure()) {
    if (!member->joining) throw to_error(event.report->failure());
    pb::Command command;
    *command.mutable_stop() = event.report->failure();
    tell(*member, command);
    event.why = command.stop().message();
  } else if (event.report) {
    if (event.report->leaving()) member->leaving = true;
    if (listener.on_report && owes_answer) listener.on_report(*member, *event.report);
    if (!event.report->has_reply() || !owes_answer) return;
    awaited->second = std::move(*event.report->mutable_reply());
    --unanswered_;
    return;
  }

  const Member lost = std::move(*member);
  list.erase(member);
  if (!event.report) {
    // Count the restart now, since the job may end before another process replaces this one.
    uint32_t& count = restarts_[lost.name()];
    count = lost.hello.supervised() ? std::max(count, lost.hello.restarts() + 1) : count + 1;
  }
  log_.record("lost", {{"name", lost.name()}, {"why", event.why}});
  if (lost.id < 0) return;
  const std::string news = fmt::format("lost {}: {}", lost.name(), event.why);
  if (!lost.dispensable) throw Rollback(news);
  log_.say(news);
  if (owes_answer) --unanswered_;
  if (listener.on_loss) listener.on_loss(lost);
}

void Members::release_leavers() {
  pb::Command stop;
  stop.mutable_stop();
  const auto release = [&](const Member& member) {
    if (!member.leaving || (member.id >= 0 && !member.dispensable)) return false;
    log_.say(member.name() + " leaves");
    tell(member, stop);
    return true;
  };
  active_[pb::Hello::WORKER].remove_if(release);
  waiting_[pb::Hello::WORKER].remove_if(release);
}

void Members::dismiss_all() {
  for (Member& member : active_[pb::Hello::WORKER]) member.dispensable = true;
  release_leavers();
  pb::Command restart;
  restart.set_restart(true);
  for (const Role role : {pb::Hello::WORKER, pb::Hello::SERVER}) {
    for (const Member& member : std::exchange(active_[role], {})) tell(member, restart);
    next_id_[role] = 0;
  }
  commanded_.clear();
  answers_.clear();
  unanswered_ = 0;
}

uint32_t Members::restarts() const {
  uint32_t total = 0;
  for (const auto& [name, count] : restarts_) total += count;
  return total;
}

}  // namespace clickmill
