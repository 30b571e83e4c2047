#pragma once

#include <deque>
#include <functional>
#include <thread>
#include <vector>

#include "net/requests.h"
#include "ps/shard_server.h"

namespace clickmill {

// The shard servers of one process, and as many threads that answer requests. A thread carries out
// a whole request, taking each shard server's lock in turn. So a batch costs a server one message,
// however many threads it has.
class TableServer {
 public:
  struct Options {
    std::vector<TableSpec> specs;  // Of each shard server.
    int threads = 1;
    int first_shard_server = 0;
    int shard_servers = 1;  // In the whole cluster.
    // These two are called for each thread; see Responder.
    std::function<std::string()> address;
    std::function<std::string()> local_socket = [] { return ""; };
  };

  TableServer(Network& network, const Options& options);
  TableServer(const TableServer&) = delete;
  TableServer& operator=(const TableServer&) = delete;
  // Interrupts the network.
  ~TableServer() { network_.interrupt(); }

  const pb::ServerEndpoints& endpoints() const { return endpoints_; }
  // Calls `work` for all the shard servers at once, and joins their replies.
  pb::Reply on_each(const std::function<pb::Reply(ShardServer&)>& work);

 private:
  Network& network_;
  std::deque<ShardServer> shard_servers_;
  std::deque<Responder> responders_;
  pb::ServerEndpoints endpoints_;
  std::vector<std::jthread> threads_;
};

}  // namespace clickmill
