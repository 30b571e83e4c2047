#include "ps/server.h"

#include <glog/logging.h>

#include "base/os/resources.h"
#include "net/addresses.h"
#include "proto/setting_values.h"
#include "ps/table_server.h"

namespace clickmill {
namespace {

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
        reply = tables_->on_each(
            [&](ShardServer& shard_server) { return shard_server.save(command.save()); });
      if (command.has_start_epoch())
        tables_->on_each([&](ShardServer& shard_server) {
          shard_server.start_epoch(command.start_epoch());
          return pb::Reply();
        });
      if (command.has_preset_rows())
        tables_->on_each([&](ShardServer& shard_server) {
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
    const std::string& scheduler = link_.scheduler_address();
    const pb::Welcome& welcome = link_.welcome();
    tables_.emplace(
        network_,
        TableServer::Options{
            table_specs(setup, settings, reply.memory() / threads_), threads_,
            static_cast<int>(setup.first_shard_server()), static_cast<int>(setup.shard_servers()),
            [&] { return listen_address_beside(scheduler, welcome.interface()); },
            [&] { return welcome.shares_memory() ? local_socket_beside(scheduler) : ""; }});
    *reply.mutable_endpoints() = tables_->endpoints();
    for (pb::Endpoint& endpoint : *reply.mutable_endpoints()->mutable_threads()) {
      LOG(INFO) << "a thread listens at " << endpoint.address();
      endpoint.set_address(address_for_others(endpoint.address(), scheduler));
    }
  }

  pb::Reply load(const pb::Load& command) {
    const auto checkpoint =
        std::make_shared<const Checkpoint>(command.model_folder(), command.manifest());
    return tables_->on_each(
        [&](ShardServer& shard_server) { return shard_server.load(checkpoint, command); });
  }

  int threads_;
  int on_host_;
  RoleLink link_;
  Network network_;
  std::optional<TableServer> tables_;
};

}  // namespace

void run_server(const RoleOptions& options, int on_host) { Server(options, on_host).run(); }

}  // namespace clickmill
