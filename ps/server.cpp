#include "ps/server.h"

#include <cstdlib>
#include <future>
#include <thread>

#include <glog/logging.h>

#include "core/base/error.h"
#include "proto/addresses.h"
#include "proto/setting_values.h"
#include "ps/lane.h"

namespace clickmill {
namespace {

// Workers would wait for ever on a lane that had stopped. The supervisor sees the exit.
void serve_or_exit(Lane& lane) {
  try {
    lane.serve();
  } catch (const std::exception& error) {
    LOG(ERROR) << error.what();
    std::_Exit(kExitFailure);
  }
}

class Server {
 public:
  explicit Server(const RoleOptions& options)
      : threads_(options.threads),
        link_(options, pb::Hello::SERVER),
        network_(link_.lane_security(), options.threads) {}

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
    link_.check_paths();
    const TableSpec spec{read_settings<TableSettings>(to_values(setup.settings())),
                         static_cast<int>(setup.dim()), static_cast<int>(setup.fields()),
                         setup.seed()};
    const std::string& scheduler = link_.scheduler_address();
    const std::string& interface = link_.welcome().interface();
    for (int i = 0; i < threads_; ++i) {
      Channel channel = Channel::listen(network_, listen_address_beside(scheduler, interface));
      done.add_lanes(address_for_others(channel.address(), scheduler));
      LOG(INFO) << "lane " << setup.first_lane() + i << " listens at " << channel.address();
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
  RoleLink link_;
  Network network_;
  std::vector<std::unique_ptr<Lane>> lanes_;
  std::vector<std::jthread> serving_;
};

}  // namespace

void run_server(const RoleOptions& options) { Server(options).run(); }

}  // namespace clickmill
