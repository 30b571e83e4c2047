#include "ps/server.h"

#include <cstdlib>
#include <future>
#include <thread>

#include <glog/logging.h>

#include "base/error.h"
#include "base/os/resources.h"
#include "net/addresses.h"
#include "proto/setting_values.h"
#include "ps/shard_server.h"

namespace clickmill {
namespace {

// Workers would wait for ever on a shard server that had stopped. The supervisor sees the exit.
void serve_or_exit(ShardServer& shard_server) {
  try {
    shard_server.serve();
  } catch (const std::exception& error) {
    LOG(ERROR) << error.what();
    std::_Exit(kExitFailure);
  }
}

// The tables share a shard server's memory by their features, and by the length of their rows.
std::vector<TableSpec> table_specs(const pb::ServerSetup& setup, const TableSettings& settings,
                                   uint64_t memory) {
  constexpr double kFloatsBesideEmbedding = 11;  // A row's key, state and entry in the index.
  const auto need = [](const pb::ServerSetup::Table& table) {
    return std::max(1U, table.features()) * (table.dim() + kFloatsBesideEmbedding);
  };
  double total = 0;
  int fields = 0;
  for (const pb::ServerSetup::Table& table : setup.tables()) {
    total += need(table);
    if (!table.counts_clicks()) fields += static_cast<int>(table.features());
  }
  std::vector<TableSpec> specs;
  for (const pb::ServerSetup::Table& table : setup.tables()) {
    specs.push_back({table.counts_clicks() ? counting_settings() : settings,
                     static_cast<int>(table.dim()), fields, setup.seed(),
                     static_cast<uint64_t>(need(table) / total * static_cast<double>(memory)),
                     static_cast<int>(specs.size()), table.counts_clicks()});
  }
  return specs;
}

class Server {
 public:
  Server(const RoleOptions& options, int on_host)
      : threads_(options.threads),
        on_host_(on_host),
        link_(options, pb::Hello::SERVER),
        network_(link_.shard_security(), options.threads) {}

  void run() {
    link_.run_commands([&](const pb::Command& command) {
      pb::Reply reply;
      if (command.has_server_setup()) set_up(command.server_setup(), reply);
      if (command.has_save())
        reply = on_each_shard_server(
            [&](ShardServer& shard_server) { return shard_server.save(command.save()); });
      if (command.has_start_epoch())
        on_each_shard_server([&](ShardServer& shard_server) {
          shard_server.start_epoch(command.start_epoch());
          return pb::Reply();
        });
      if (command.has_preset_rows())
        on_each_shard_server([&](ShardServer& shard_server) {
          shard_server.preset(command.preset_rows());
          return pb::Reply();
        });
      if (command.has_load()) reply = load(command.load());
      return reply;
    });
  }

 private:
  void set_up(const pb::ServerSetup& setup, pb::Reply& reply) {
    link_.check_paths();
    const auto settings = read_settings<TableSettings>(to_values(setup.settings()));
    // The other 40% is for workers, the sockets' queues and the kernel.
    reply.set_memory(settings.memory.value_or(usable_memory() / 10 * 6 / on_host_));
    const std::vector<TableSpec> specs = table_specs(setup, settings, reply.memory() / threads_);
    const std::string& scheduler = link_.scheduler_address();
    const std::string& interface = link_.welcome().interface();
    for (int i = 0; i < threads_; ++i) {
      Channel channel = Channel::listen(network_, listen_address_beside(scheduler, interface));
      reply.add_shard_servers(address_for_others(channel.address(), scheduler));
      LOG(INFO) << "shard server " << setup.first_shard_server() + i << " listens at "
                << channel.address();
      shard_servers_.push_back(std::make_unique<ShardServer>(
          std::move(channel), specs, setup.first_shard_server() + i, setup.shard_servers()));
      serving_.emplace_back(serve_or_exit, std::ref(*shard_servers_.back()));
    }
  }

  pb::Reply on_each_shard_server(const std::function<pb::Reply(ShardServer&)>& work) {
    std::vector<std::future<pb::Reply>> parts;
    for (auto& shard_server : shard_servers_)
      parts.push_back(std::async(std::launch::async, work, std::ref(*shard_server)));
    pb::Reply reply;
    for (auto& future : parts) {
      const pb::Reply part = future.get();
      reply.mutable_shards()->MergeFrom(part.shards());
      reply.set_evicted(reply.evicted() + part.evicted());
      reply.set_expired(reply.expired() + part.expired());
    }
    return reply;
  }

  pb::Reply load(const pb::Load& command) {
    const auto checkpoint =
        std::make_shared<const Checkpoint>(command.model_folder(), command.manifest());
    return on_each_shard_server(
        [&](ShardServer& shard_server) { return shard_server.load(checkpoint, command); });
  }

  int threads_;
  int on_host_;
  RoleLink link_;
  Network network_;
  std::vector<std::unique_ptr<ShardServer>> shard_servers_;
  std::vector<std::jthread> serving_;
};

}  // namespace

void run_server(const RoleOptions& options, int on_host) { Server(options, on_host).run(); }

}  // namespace clickmill
