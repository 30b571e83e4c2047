#include "ps/server_links.h"

#include "base/hash.h"
#include "base/os/file.h"
#include "ps/wire.h"

namespace clickmill {

ServerLink::ServerLink(std::unique_ptr<Requester> requester, std::string address)
    : requester_(std::move(requester)), address_(std::move(address)) {
  request_.set_client(hash_bytes(unique_suffix()));
}

char* ServerLink::add(const pb::Operation& operation, size_t answer_bytes) {
  *request_.add_operations() = operation;
  answer_room_ += sizeof(AnswerHead) + answer_bytes;
  return requester_->append(operation.bytes());
}

void ServerLink::send() {
  const auto length = static_cast<HeaderLength>(request_.ByteSizeLong());
  auto* header = reinterpret_cast<uint8_t*>(requester_->append(length + sizeof(length)));
  write_at(request_.SerializeWithCachedSizesToArray(header), 0, length);
  requester_->send(std::exchange(answer_room_, 0));
  request_.clear_operations();
}

std::span<const std::string_view> ServerLink::receive() {
  answers_.clear();
  for (std::string_view rest = requester_->receive(); !rest.empty();) {
    const auto head = take_bytes<AnswerHead>(rest);
    if (head.operation >= answers_.size()) answers_.resize(head.operation + 1);
    answers_[head.operation] = std::exchange(rest, rest.substr(head.bytes)).substr(0, head.bytes);
  }
  std::erase(answers_, std::string_view());
  return answers_;
}

ServerLinks::ServerLinks(const ServerRoutes& routes) {
  for (const pb::ServerEndpoints& server : routes.servers) {
    const int threads = server.threads_size();
    const int count = (threads + routes.clients - 1) / routes.clients;
    for (int i = 0; i < threads; ++i)
      routes_.push_back({static_cast<int>(links_.size()) + i * count / threads, i});
    for (int i = 0; i < count; ++i) {
      const pb::Endpoint& endpoint = server.threads((routes.client * count + i) % threads);
      links_.emplace_back(Requester::connect(routes.network, endpoint, routes.patience),
                          endpoint.address());
    }
  }
}

void ServerLinks::flush() {
  for (ServerLink& link : links_) link.send();
  for (ServerLink& link : links_) link.receive();
}

}  // namespace clickmill
