#include "ps/table_server.h"

#include <cstdlib>
#include <future>

#include <glog/logging.h>

#include "base/error.h"
#include "ps/wire.h"

namespace clickmill {
namespace {

// Carries out the requests of one thread.
class RequestRunner {
 public:
  explicit RequestRunner(std::deque<ShardServer>& shard_servers)
      : shard_servers_(shard_servers), steps_(shard_servers.size()) {}

  size_t run(std::string_view bytes, std::span<char> room) {
    if (!sort_out(bytes)) {
      LOG(WARNING) << "dropped a malformed request";
      return 0;
    }
    size_t used = 0;
    while (!waiting_.empty()) {
      const size_t index = lock_one();
      const std::lock_guard lock(shard_servers_[index].mutex(), std::adopt_lock);
      for (const Step& step : steps_[index]) {
        if (room.size() < used + sizeof(AnswerHead)) break;
        const size_t length =
            shard_servers_[index].apply(request_, request_.operations(step.operation), step.payload,
                                        room.subspan(used + sizeof(AnswerHead)));
        if (length == 0) continue;
        write_at(room.data() + used, 0,
                 AnswerHead{static_cast<uint32_t>(step.operation), static_cast<uint32_t>(length)});
        used += sizeof(AnswerHead) + length;
      }
    }
    return used;
  }

 private:
  struct Step {
    int operation;
    std::string_view payload;
  };

  // Lists each shard server's operations. Returns false if the request makes no sense.
  bool sort_out(std::string_view bytes) {
    waiting_.clear();
    for (std::vector<Step>& steps : steps_) steps.clear();
    if (bytes.size() < sizeof(HeaderLength)) return false;
    bytes.remove_suffix(sizeof(HeaderLength));
    const auto length = read_at<HeaderLength>(bytes.data() + bytes.size());
    if (length > bytes.size()) return false;
    bytes.remove_suffix(length);
    if (!request_.ParseFromArray(bytes.data() + bytes.size(), static_cast<int>(length)))
      return false;
    for (int i = 0; i < request_.operations_size(); ++i) {
      const pb::Operation& operation = request_.operations(i);
      if (operation.shard_server() >= steps_.size() || operation.bytes() > bytes.size())
        return false;
      std::vector<Step>& steps = steps_[operation.shard_server()];
      if (steps.empty()) waiting_.push_back(operation.shard_server());
      steps.push_back({i, bytes.substr(0, operation.bytes())});
      bytes.remove_prefix(operation.bytes());
    }
    return true;
  }

  // Takes whichever waiting shard server is free. A lock is held for microseconds, so it looks for
  // a while before it sleeps.
  size_t lock_one() {
    constexpr size_t kTries = 256;
    size_t at = 0;
    for (size_t tries = 0; !shard_servers_[waiting_[at]].mutex().try_lock(); ++tries) {
      at = (at + 1) % waiting_.size();
      if (tries < kTries) continue;
      shard_servers_[waiting_[at]].mutex().lock();
      break;
    }
    const size_t index = std::exchange(waiting_[at], waiting_.back());
    waiting_.pop_back();
    return index;
  }

  std::deque<ShardServer>& shard_servers_;
  pb::TableRequest request_;
  std::vector<std::vector<Step>> steps_;  // By shard server.
  std::vector<size_t> waiting_;           // The shard servers whose steps are still to be taken.
};

// Workers would wait for ever on a thread that had stopped. The supervisor sees the exit.
void serve_or_exit(Responder& responder, std::deque<ShardServer>& shard_servers) {
  try {
    RequestRunner runner(shard_servers);
    responder.serve(std::bind_front(&RequestRunner::run, &runner));
  } catch (const std::exception& error) {
    LOG(ERROR) << error.what();
    std::_Exit(kExitFailure);
  }
}

}  // namespace

TableServer::TableServer(Network& network, const Options& options) : network_(network) {
  for (int i = 0; i < options.threads; ++i) {
    shard_servers_.emplace_back(options.specs, options.first_shard_server + i,
                                options.shard_servers);
    *endpoints_.add_threads() =
        responders_
            .emplace_back(Channel::listen(network, options.address()), options.local_socket())
            .endpoint();
  }
  for (Responder& responder : responders_)
    threads_.emplace_back(serve_or_exit, std::ref(responder), std::ref(shard_servers_));
}

pb::Reply TableServer::on_each(const std::function<pb::Reply(ShardServer&)>& work) {
  std::vector<std::future<pb::Reply>> parts;
  for (ShardServer& shard_server : shard_servers_)
    parts.push_back(std::async(std::launch::async, work, std::ref(shard_server)));
  pb::Reply reply;
  for (auto& future : parts) {
    const pb::Reply part = future.get();
    reply.mutable_shards()->MergeFrom(part.shards());
    reply.set_evicted(reply.evicted() + part.evicted());
    reply.set_expired(reply.expired() + part.expired());
  }
  return reply;
}

}  // namespace clickmill
