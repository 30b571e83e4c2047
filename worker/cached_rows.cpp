#include <deque>

#include <glog/logging.h>

#include "worker/training_rows.h"

namespace clickmill {
namespace {

// A batch's keys are looked up on the GPU. While the next batch's are, the new ones are asked of
// the servers, whose answer goes to the GPU with the step.
class CachedRows : public TrainingRows {
 public:
  CachedRows(Tower& tower, RowCache& cache, RecordClient& servers)
      : tower_(tower), cache_(cache), servers_(servers) {}

  size_t batches_ahead() const override { return RowCache::kMostBatches - tower_.steps_at_once(); }

  void adapt(ReadOptions& options) override {
    options.prepare = [&cache = cache_](Work& work) {
      work.items = work.deduplicator.all_keys(work.batch, [&](size_t count) {
        if (count > work.item_capacity) {
          work.item_capacity = count + work.item_capacity / 2;
          work.item_memory = cache.allocate_keys(static_cast<int64_t>(work.item_capacity));
        }
        return work.item_memory.get();
      });
    };
  }

  void request(Work& work, const TableClient::Pull& pull) override {
    fetch_missing();
    if (!cache_.has_room_for(std::ssize(work.items))) make_room(std::ssize(work.items));
    requested_.push_back({work.items, pull});
    look_up(work.items);
  }

  double receive(Work& /*work*/) override {
    if (requested_.size() == 1) fetch_missing();
    fetched_ = servers_.receive();
    return requested_.front().pull.epochs;
  }

  void start(Work& work, double tower_rate, float table_scale) override {
    const TableClient::Pull pull = requested_.front().pull;
    requested_.pop_front();
    tower_.start_training(work.batch,
                          CachedStep{std::ssize(work.items), fetched_, pull.count_occurrences,
                                     pull.seed, table_scale},
                          tower_rate);
  }

  void push(Work& /*work*/, std::vector<KeyRows>& /*gradients*/) override {}

  void flush() override {
    const Clock::time_point start = Clock::now();
    cache_.write_back(std::bind_front(&RecordClient::store, &servers_));
    servers_.flush();
    LOG(INFO) << "wrote the row cache back in " << Seconds(Clock::now() - start).count() << " s";
  }

 private:
  struct Requested {
    std::span<const Key> items;
    TableClient::Pull pull;
  };

  void look_up(std::span<const Key> items) {
    cache_.look_up(items);
    looking_up_ = true;
  }

  void fetch_missing() {
    if (std::exchange(looking_up_, false)) servers_.fetch(cache_.missing());
  }

  // Empties the cache, which the frequent keys soon enter again. The batches that have not started
  // lose their entries too, so they begin anew.
  void make_room(int64_t keys) {
    for (const Requested& batch : requested_) {
      servers_.receive();
      keys += std::ssize(batch.items);
    }
    flush();
    cache_.clear(keys);
    for (const Requested& batch : requested_) {
      look_up(batch.items);
      fetch_missing();
    }
  }

  Tower& tower_;
  RowCache& cache_;
  RecordClient& servers_;
  std::deque<Requested> requested_;  // Those that have not started.
  bool looking_up_ = false;          // Whether the last of them has not been asked of the servers.
  RowRecords fetched_;
};

}  // namespace

std::unique_ptr<TrainingRows> rows_from_cache(Tower& tower, RowCache& cache,
                                              RecordClient& servers) {
  return std::make_unique<CachedRows>(tower, cache, servers);
}

}  // namespace clickmill
