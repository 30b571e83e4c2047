#include <thread>

#include "base/hash.h"
#include "ps/shard_server.h"
#include "ps/table_client.h"
#include "tests/support/files.h"
#include "tests/support/relay.h"

namespace clickmill {
namespace {

// Three shard servers on real sockets, in this process.
class ShardServers : public testing::Test {
 protected:
  static constexpr int kShardServers = 3;

  ShardServers() {
    TableSpec spec{.dim = 1};
    spec.settings = {
        .rate = 1, .linear_rate = 1, .start_deviation = 0, .min_count = 2, .key_dropout = 0};
    for (int i = 0; i < kShardServers; ++i) {
      addresses.push_back(fmt::format("ipc://{}/{}", dir.path().string(), i));
      shard_servers.push_back(std::make_unique<ShardServer>(
          Channel::listen(network, addresses.back()), std::vector{spec}, i, kShardServers));
      threads.emplace_back(&ShardServer::serve, shard_servers.back().get());
    }
  }
  ~ShardServers() override { network.interrupt(); }

  TempDir dir;
  Network network;
  Words addresses;
  std::vector<std::unique_ptr<ShardServer>> shard_servers;
  std::vector<std::jthread> threads;
};

TEST_F(ShardServers, KeysWithNoRowReadAndTrainTheirFieldsOovRow) {
  // Two fields, each with its OOV key, one key seen twice and two seen once.
  KeySet keys{{}, {255, 2, 1, 1, 255, 2, 1, 1}, {0, 4, 8}};
  for (int i = 0; i < 8; ++i) keys.keys.push_back(hash_of(i));
  TableClient client({network, addresses}, {1});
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

TEST(BrokenConnections, EveryPushIsAppliedOnceAndEveryPullAnswered) {
  constexpr int kSteps = 40;
  Network network({Network::new_secret()});
  Channel channel = Channel::listen(network, "tcp://127.0.0.1:*");
  const BreakingRelay relay(channel.address(), 40'000);
  ShardServer shard_server(
      std::move(channel),
      {TableSpec{{.optimizer = TableSettings::Optimizer::kSgd, .linear_rate = 1, .damping = 0}}}, 0,
      1);
  const std::jthread serving(&ShardServer::serve, &shard_server);

  KeySet keys{{}, std::vector<uint8_t>(300, 255), {0, 300}};
  for (int i = 0; i < 300; ++i) keys.keys.push_back(hash_of(i));
  TableClient client({network, {relay.address()}, std::chrono::seconds(30)}, {0});
  KeyRows rows;
  for (int step = 0; step < kSteps; ++step) {
    client.pull({&keys, 1}, {});
    client.receive({&keys, 1}, {&rows, 1});
    EXPECT_THAT(rows.linear_weights, testing::Each(step));
    KeyRows gradients{{}, std::vector<float>(300, -1)};
    client.push({&keys, 1}, {&gradients, 1});
  }
  EXPECT_GE(relay.breaks(), 4);
  network.interrupt();
}

TEST_F(ShardServers, TheTowerTakesEachChangeTimesItsScale) {
  ShardLinks links({network, addresses});
  const std::vector<float> start = {1, 2};
  const std::vector<float> change = {4, -8};
  links.send(1, pb::TableRequest::SET_TOWER, 9, {RawFrame(start)});
  links.send(1, pb::TableRequest::MERGE_TOWER, 9, {RawFrame(change)}, 0.5);
  EXPECT_EQ(links[1].receive().frames[0].to_string_view(), bytes_of(std::vector<float>{3, -2}));
}

TEST_F(ShardServers, StatisticsAreAveragedAndOweNothingToTheirStart) {
  ShardLinks links({network, addresses});
  links.send(0, pb::TableRequest::SET_TOWER, 0, {RawFrame(std::vector<float>{1000})});
  for (const auto& [sent, mean] : {std::pair{2.0F, 2.0F}, {4, 3}, {6, 4}, {8, 5}, {9, 6}}) {
    links.send(0, pb::TableRequest::AVERAGE_TOWER, 0, {RawFrame(std::vector<float>{sent})}, 0.25);
    EXPECT_FLOAT_EQ(read_at<float>(links[0].receive().frames[0].data()), mean);
  }
}

}  // namespace
}  // namespace clickmill
