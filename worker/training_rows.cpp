#include "worker/training_rows.h"

#include <deque>
#include <future>
#include <thread>

#include "base/queue.h"

namespace clickmill {
namespace {

// On the tower's own thread, since a tower on the CPU leaves no core free.
class PulledRows : public TrainingRows {
 public:
  PulledRows(Tower& tower, TableClient& table) : tower_(tower), table_(table) {}

  size_t batches_ahead() const override { return 1; }

  void request(Work& work, const TableClient::Pull& pull) override {
    table_.pull(work.batch.keys, pull);
  }
  double receive(Work& work) override {
    rows_.resize(work.batch.keys.size());
    table_.receive(work.batch.keys, rows_);
    return table_.cluster_epochs();
  }
  void start(Work& work, double tower_rate, float table_scale) override {
    table_scale_ = table_scale;
    tower_.start_training(work.batch, rows_, tower_rate);
  }
  void push(Work& work, std::vector<KeyRows>& gradients) override {
    table_.push(work.batch.keys, gradients, table_scale_);
  }
  void flush() override { table_.flush(); }

 private:
  Tower& tower_;
  TableClient& table_;
  std::vector<KeyRows> rows_;
  float table_scale_ = 1;
};

// A thread of its own routes keys, and unpacks and packs rows, so that the tower's thread only
// feeds its GPU. The servers see the requests in the order of the calls, so a run is still
// repeatable.
class BackgroundRows : public TrainingRows {
 public:
  BackgroundRows(Tower& tower, TableClient& table)
      : tower_(tower), table_(table), thread_([this] {
          while (auto task = tasks_.pop()) (*task)();
        }) {}
  ~BackgroundRows() override { tasks_.close(); }

  // While the servers answer for one, the thread unpacks the one before.
  size_t batches_ahead() const override { return 2; }

  void request(Work& work, const TableClient::Pull& pull) override {
    std::shared_ptr<Step> step = spare_.pop(std::chrono::milliseconds(0)).value_or(nullptr);
    if (!step) step = std::make_shared<Step>();
    // The batch may be filled again before the push has gone.
    std::swap(step->keys, work.batch.keys);
    post([this, step, pull] { table_.pull(step->keys, pull); });
    if (!requested_.empty()) unpack(requested_.back());
    requested_.push_back(std::move(step));
  }

  double receive(Work& /*work*/) override {
    unpack(requested_.front());
    requested_.front()->unpacked.get();
    return requested_.front()->cluster_epochs;
  }

  void start(Work& work, double tower_rate, float table_scale) override {
    Step& step = *started_.emplace_back(std::move(requested_.front()));
    requested_.pop_front();
    step.table_scale = table_scale;
    work.batch.keys.resize(step.keys.size());
    for (size_t t = 0; t < step.keys.size(); ++t)
      work.batch.keys[t].field_starts = step.keys[t].field_starts;
    tower_.start_training(work.batch, step.rows, tower_rate);
  }

  void push(Work& /*work*/, std::vector<KeyRows>& gradients) override {
    const std::shared_ptr<Step> step = std::move(started_.front());
    started_.pop_front();
    std::swap(step->gradients, gradients);
    post([this, step] {
      table_.push(step->keys, step->gradients, step->table_scale);
      spare_.push(step);
    });
  }

  void flush() override {
    post([this] { table_.flush(); }).get();
  }

 private:
  struct Step {
    std::vector<KeySet> keys;
    std::vector<KeyRows> rows;
    std::vector<KeyRows> gradients;
    double cluster_epochs = 0;
    float table_scale = 1;
    std::future<void> unpacked;
  };

  // Once a task has failed, so does every later one, and the next wait brings the error to light.
  std::future<void> post(std::function<void()> work) {
    std::packaged_task<void()> task([this, work = std::move(work)] {
      if (error_) std::rethrow_exception(error_);
      try {
        work();
      } catch (...) {
        error_ = std::current_exception();
        throw;
      }
    });
    std::future<void> done = task.get_future();
    tasks_.push(std::move(task));
    return done;
  }

  void unpack(const std::shared_ptr<Step>& step) {
    if (step->unpacked.valid()) return;
    step->unpacked = post([this, &own = *step] {
      own.rows.resize(own.keys.size());
      table_.receive(own.keys, own.rows);
      own.cluster_epochs = table_.cluster_epochs();
    });
  }

  Tower& tower_;
  TableClient& table_;
  std::deque<std::shared_ptr<Step>> requested_;
  std::deque<std::shared_ptr<Step>> started_;
  Queue<std::shared_ptr<Step>> spare_;
  std::exception_ptr error_;  // Only the thread touches it.
  Queue<std::packaged_task<void()>> tasks_;
  std::jthread thread_;
};

}  // namespace

std::unique_ptr<TrainingRows> rows_from_servers(Tower& tower, TableClient& table) {
  if (tower.on_gpu()) return std::make_unique<BackgroundRows>(tower, table);
  return std::make_unique<PulledRows>(tower, table);
}

}  // namespace clickmill
