#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "net/requests.h"
#include "proto/table.pb.h"

namespace clickmill {

// How a client reaches the servers. The network must outlive it.
struct ServerRoutes {
  Network& network;
  std::vector<pb::ServerEndpoints> servers;
  Seconds patience = std::chrono::minutes(10);
  // This client's place among all, so that together they spread over each server's threads.
  int client = 0;
  int clients = 1;
};

// A connection to one thread of a server, by which a client reaches some of that server's shard
// servers. Operations are gathered into one request until send().
class ServerLink {
 public:
  ServerLink(std::unique_ptr<Requester> requester, std::string address);

  const std::string& address() const { return address_; }
  bool shares_memory() const { return requester_->shares_memory(); }

  // Returns the operation's payload, to be filled in before the next call. `answer_bytes` is the
  // most that its answer can take.
  char* add(const pb::Operation& operation, size_t answer_bytes = 0);
  // The next request, for what holds for all its pulls.
  pb::TableRequest& request() { return request_; }
  void send();
  // The answers to the oldest unanswered request, in the order of their operations. They last until
  // the next call of any kind. An operation that does not answer has none.
  std::span<const std::string_view> receive();

 private:
  std::unique_ptr<Requester> requester_;
  std::string address_;
  pb::TableRequest request_;
  size_t answer_room_ = 0;
  std::vector<std::string_view> answers_;
};

// A client's links to the whole cluster. Any thread of a server can reach all its shard servers, so
// where clients are many, one link to each server is enough. Fewer clients take more links, so that
// every thread has work.
class ServerLinks {
 public:
  // Where one of the cluster's shard servers is.
  struct Route {
    int link;
    int shard_server;  // On its own server.
  };

  explicit ServerLinks(const ServerRoutes& routes);

  std::vector<ServerLink>& links() { return links_; }
  int shard_servers() const { return static_cast<int>(routes_.size()); }
  // Each link has a run of consecutive shard servers.
  Route route(int shard_server) const { return routes_[shard_server]; }

  // Returns once all that was added has been applied. No answer may be outstanding.
  void flush();

 private:
  std::vector<ServerLink> links_;
  std::vector<Route> routes_;
};

}  // namespace clickmill
