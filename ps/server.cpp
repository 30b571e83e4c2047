#include "ps/server.h"

#include <cstdlib>
#include <future>
#include <thread>

#include "core/base/error.h"
#include "proto/setting_values.h"
#include "ps/lane.h"

namespace clickmill {
namespace {

// Workers would wait for ever on a lane that had stopped. The supervisor sees the exit.
void serve_or_exit(Lane& lane) {
  try {
    lane.serve();
  } catch (const std::exception& error) {
    fmt::print(stderr, "clickmill server: {}\n", error.what());
    std::_Exit(kExitFailure);
  }
}

class Server {
 public:
  Server(const RoleOptions& options, ServerAddress address)
      : threads_(options.threads),
        address_(std::move(address)),
        network_({options.secret}, options.threads),
        link_(network_, options, pb::Hello::SERVER) {}
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() { network_.interrupt(); }

  void run() {
    link_.obey([&](const pb::Order& order) {
      pb::Done done;
      if (order.has_server_setup()) set_up(order.server_setup(), done);
      if (order.has_save()) save(order.save(), done);
      if (order.has_load()) load(order.load());
      return done;
    });
  }

 private:
  void set_up(const pb::ServerSetup& setup, pb::Done& done) {
    const TableSpec spec{read_settings<TableSettings>(to_values(setup.settings())),
                         static_cast<int>(setup.dim()), static_cast<int>(setup.fields()),
                         setup.seed()};
    const bool tcp = address_.listen.starts_with("tcp://");
    for (int i = 0; i < threads_; ++i) {
      Channel channel =
          Channel::listen(network_, address_.listen + (tcp ? ":*" : fmt::format(".{}", i)));
      std::string reachable = channel.address();
      if (!address_.host.empty()) {
        reachable = "tcp://" + address_.host + reachable.substr(reachable.rfind(':'));
      }
      done.add_lanes(reachable);
      lanes_.push_back(
          std::make_unique<Lane>(std::move(channel), spec, setup.first_lane() + i, setup.lanes()));
      serving_.emplace_back(serve_or_exit, std::ref(*lanes_.back()));
    }
  }

  void save(const Path& folder, pb::Done& done) {
    std::vector<std::future<std::vector<pb::SavedShard>>> saves;
    for (auto& lane : lanes_) {
      saves.push_back(std::async(std::launch::async, &Lane::save, lane.get(), folder));
    }
    for (auto& save : saves) {
      for (pb::SavedShard& shard : save.get()) *done.add_shards() = std::move(shard);
    }
  }

  void load(const pb::Load& order) {
    const Checkpoint checkpoint(order.model_folder(), order.manifest());
    std::vector<std::future<void>> loads;
    for (auto& lane : lanes_) {
      loads.push_back(std::async(std::launch::async, &Lane::load, lane.get(), std::cref(checkpoint),
                                 order.keep_state()));
    }
    for (auto& load : loads) load.get();
  }

  int threads_;
  ServerAddress address_;
  Network network_;
  RoleLink link_;
  std::vector<std::unique_ptr<Lane>> lanes_;
  std::vector<std::jthread> serving_;
};

}  // namespace

void run_server(const RoleOptions& options, const ServerAddress& address) {
  Server(options, address).run();
}

}  // namespace clickmill
