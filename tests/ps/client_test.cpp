#include <thread>

#include "base/hash.h"
#include "ps/table_client.h"
#include "ps/table_server.h"
#include "tests/support/files.h"
#include "tests/support/relay.h"

namespace clickmill {
namespace {

using testing::Each;

// A gradient of -1 adds exactly 1 to a linear weight.
const TableSpec kCounting{
    {.optimizer = TableSettings::Optimizer::kSgd, .linear_rate = 1, .damping = 0}};

KeySet frequent_keys(int count) {
  KeySet keys{{}, std::vector<uint8_t>(count, 255), {0, count}};
  for (int i = 0; i < count; ++i) keys.keys.push_back(hash_of(i));
  return keys;
}

// Returns the linear weights from before the push.
std::vector<float> pull_and_push(TableClient& client, const KeySet& keys, float gradient) {
  KeyRows rows;
  client.pull({&keys, 1}, {});
  client.receive({&keys, 1}, {&rows, 1});
  KeyRows gradients{{}, std::vector<float>(keys.keys.size(), gradient)};
  client.push({&keys, 1}, {&gradients, 1});
  return rows.linear_weights;
}

// A server of three threads in this process. The parameter says whether it shares memory.
class ThreeThreads : public testing::TestWithParam<bool> {
 protected:
  ServerRoutes serve(const TableSpec& spec) {
    const auto path = [&] { return (dir / unique_suffix()).string(); };
    server.emplace(network, TableServer::Options{{spec},
                                                 3,
                                                 0,
                                                 3,
                                                 [&] { return "ipc://" + path(); },
                                                 [&] { return GetParam() ? path() : ""; }});
    return {network, {server->endpoints()}};
  }

  static std::vector<float> on_tower(ServerLinks& links, pb::Operation::Kind kind,
                                     const std::vector<float>& sent, float scale = 0) {
    pb::Operation operation;
    operation.set_kind(kind);
    operation.set_scale(scale);
    operation.set_bytes(bytes_of(sent).size());
    ServerLink& link = links.links()[0];
    std::ranges::copy(bytes_of(sent), link.add(operation, operation.bytes()));
    link.send();
    std::vector<float> answer(sent.size());
    for (const std::string_view bytes : link.receive())
      copy_floats(answer.data(), bytes.data(), answer.size());
    return answer;
  }

  TempDir dir;
  Network network;
  std::optional<TableServer> server;
};

TEST_P(ThreeThreads, KeysWithNoRowReadAndTrainTheirFieldsOovRow) {
  // Two fields, each with its OOV key, one key seen twice and two seen once.
  KeySet keys{{}, {255, 2, 1, 1, 255, 2, 1, 1}, {0, 4, 8}};
  for (int i = 0; i < 8; ++i) keys.keys.push_back(hash_of(i));
  TableClient client(
      serve({{.rate = 1, .linear_rate = 1, .start_deviation = 0, .min_count = 2, .key_dropout = 0},
             1}),
      {{1}});
  KeyRows rows;
  client.pull({&keys, 1}, {});
  client.receive({&keys, 1}, {&rows, 1});
  KeyRows gradients{{0, 1, 1, 2, 0, 4, 2, 3}, {0, -1, -1, -2, 0, -4, -2, -3}};
  client.push({&keys, 1}, {&gradients, 1});
  client.request({&keys, 1});
  client.receive({&keys, 1}, {&rows, 1});
  const std::vector<float> summed = {3, 1, 3, 3, 5, 4, 5, 5};
  for (size_t i = 0; i < summed.size(); ++i) {
    EXPECT_FLOAT_EQ(rows.embeddings[i], -summed[i] / std::sqrt(1 + summed[i] * summed[i])) << i;
    EXPECT_FLOAT_EQ(rows.linear_weights[i], -rows.embeddings[i]) << i;
  }
}

TEST_P(ThreeThreads, ManyClientsTakeOneLinkEachAndLoseNoPush) {
  constexpr int kClients = 5;
  constexpr int kSteps = 200;
  ServerRoutes routes = serve(kCounting);
  EXPECT_EQ(ServerLinks(routes).links().size(), 3);
  EXPECT_EQ(ServerLinks(routes).links()[0].shares_memory(), GetParam());
  routes.clients = kClients;
  EXPECT_EQ(ServerLinks(routes).links().size(), 1);
  const KeySet keys = frequent_keys(500);
  std::vector<std::jthread> clients;
  for (routes.client = 0; routes.client < kClients; ++routes.client) {
    clients.emplace_back([&keys, routes] {
      TableClient client(routes, {{0}});
      for (int step = 0; step < kSteps; ++step) pull_and_push(client, keys, -1);
      client.flush();
    });
  }
  clients.clear();
  TableClient client(routes, {{0}});
  EXPECT_THAT(pull_and_push(client, keys, 0), Each(kClients * kSteps));
}

TEST_P(ThreeThreads, ARequestMayOutgrowItsBufferWhileItHoldsAPush) {
  TableClient client(serve(kCounting), {{0}});
  pull_and_push(client, frequent_keys(10), -1);
  const std::vector<float> weights = pull_and_push(client, frequent_keys(1'000'000), 0);
  EXPECT_THAT(std::span(weights).first(10), Each(1));
  EXPECT_EQ(std::ranges::count(weights, 0), 999'990);
}

TEST_P(ThreeThreads, OnlyTrainingThroughASocketRoundsToBfloats) {
  const KeySet keys = frequent_keys(5000);
  TableClient client(serve(kCounting), {{0, /*bfloat=*/true}});
  pull_and_push(client, keys, -257.5);
  pull_and_push(client, keys, -0.25);
  EXPECT_THAT(pull_and_push(client, keys, 0), Each(GetParam() ? 257.75 : 258));
  KeyRows rows;
  client.request({&keys, 1});
  client.receive({&keys, 1}, {&rows, 1});
  EXPECT_THAT(rows.linear_weights, Each(GetParam() ? 257.75 : 258.25));
}

TEST_P(ThreeThreads, TheTowerTakesEachChangeTimesItsScale) {
  ServerLinks links(serve(kCounting));
  on_tower(links, pb::Operation::SET_TOWER, {1, 2});
  EXPECT_THAT(on_tower(links, pb::Operation::MERGE_TOWER, {4, -8}, 0.5),
              testing::ElementsAre(3, -2));
}

TEST_P(ThreeThreads, StatisticsAreAveragedAndOweNothingToTheirStart) {
  ServerLinks links(serve(kCounting));
  on_tower(links, pb::Operation::SET_TOWER, {1000});
  for (const auto& [sent, mean] : {std::pair{2.0F, 2.0F}, {4, 3}, {6, 4}, {8, 5}, {9, 6}})
    EXPECT_FLOAT_EQ(on_tower(links, pb::Operation::AVERAGE_TOWER, {sent}, 0.25)[0], mean);
}

INSTANTIATE_TEST_SUITE_P(Each, ThreeThreads, testing::Bool(),
                         [](const auto& each) { return each.param ? "memory" : "sockets"; });

TEST(SharedMemory, AClientWithoutThePasswordGetsNoAnswer) {
  using namespace std::chrono_literals;
  Network network({Network::new_secret()});
  const TableServer server(network, {.specs = {kCounting},
                                     .address = [] { return "tcp://127.0.0.1:*"; },
                                     .local_socket = [] { return '\0' + unique_suffix(); }});
  ServerRoutes routes{network, {server.endpoints()}};
  ServerLinks member(routes);
  ASSERT_TRUE(member.links()[0].shares_memory());
  member.flush();
  routes.servers[0].mutable_threads(0)->set_local_password(Network::new_secret());
  routes.patience = 0.3s;
  EXPECT_THROW(ServerLinks(routes).flush(), PeerLost);
}

TEST(BrokenConnections, EveryPushIsAppliedOnceAndEveryPullAnswered) {
  constexpr int kSteps = 40;
  Network network({Network::new_secret()});
  const TableServer server(network,
                           {.specs = {kCounting}, .address = [] { return "tcp://127.0.0.1:*"; }});
  pb::ServerEndpoints by_relay = server.endpoints();
  const BreakingRelay relay(by_relay.threads(0).address(), 40'000);
  by_relay.mutable_threads(0)->set_address(relay.address());
  TableClient client({network, {by_relay}, std::chrono::seconds(30)}, {{0}});
  for (int step = 0; step < kSteps; ++step)
    EXPECT_THAT(pull_and_push(client, frequent_keys(300), -1), Each(step));
  EXPECT_GE(relay.breaks(), 4);
}

}  // namespace
}  // namespace clickmill
