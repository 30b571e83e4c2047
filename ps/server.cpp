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
  Server(const RoleOptions& options, int on_host)
      : threads_(options.threads),
        on_host_(on_host),
        link_(options, pb::Hello::SERVER),
        network_(link_.lane_security(), options.threads) {}

  void run() {
    link_.obey([&](const pb::Order& order) {
      pb::Done done;
      if (order.has_server_setup()) set_up(order.server_setup(), done);
      if (order.has_save())
        done = on_each_lane([&](Lane& lane) { return lane.save(order.save()); });
      if (order.has_load()) done = load(order.load());
      return done;
    });
  }

 private:
  void set_up(const pb::ServerSetup& setup, pb::Done& done) {
    link_.check_paths();
    const auto settings = read_settings<TableSettings>(to_values(setup.settings()));
    // The rest is for workers, the sockets' queues and the kernel.
    done.set_memory(settings.memory.value_or(usable_memory() / 10 * 6 / on_host_));
    const TableSpec spec{settings, static_cast<int>(setup.dim()), static_cast<int>(setup.fields()),
                         setup.seed(), done.memory() / threads_};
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

  pb::Done on_each_lane(const std::function<pb::Done(Lane&)>& work) {
    std::vector<std::future<pb::Done>> parts;
    for (auto& lane : lanes_)
      parts.push_back(std::async(std::launch::async, work, std::ref(*lane)));
    pb::Done done;
    for (auto& future : parts) {
      const pb::Done part = future.get();
      done.mutable_shards()->MergeFrom(part.shards());
      done.set_evicted(done.evicted() + part.evicted());
      done.set_expired(done.expired() + part.expired());
    }
    return done;
  }

  pb::Done load(const pb::Load& order) {
    const auto checkpoint =
        std::make_shared<const Checkpoint>(order.model_folder(), order.manifest());
    return on_each_lane([&](Lane& lane) { return lane.load(checkpoint, order); });
  }

  int threads_;
  int on_host_;
  RoleLink link_;
  Network network_;
  std::vector<std::unique_ptr<Lane>> lanes_;
  std::vector<std::jthread> serving_;
};

}  // namespace

void run_server(const RoleOptions& options, int on_host) { Server(options, on_host).run(); }

}  // namespace clickmill
