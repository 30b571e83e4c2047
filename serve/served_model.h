#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "inference/predictor.h"
#include "serve/counters.h"
#include "serve/file_guard.h"
#include "serve/request_reader.h"
#include "store/shard_view.h"

namespace clickmill {

struct ScoringResources {
  ComputeSettings compute;
  int threads = 1;
};

// A saved model, and the threads that score with it. A thread batches whatever rows are waiting, so
// no request waits for a batch to fill, and batches grow with the load.
class ServedModel {
 public:
  // Throws unless all of the model can be read. It borrows the counters.
  ServedModel(const Path& folder, const ScoringResources& resources, Counters& counters);

  const pb::Manifest& manifest() const { return checkpoint_->manifest(); }
  const std::string& name() const { return settings_.name; }
  const RequestReader& reader() const { return reader_; }
  FileGuard& guard() { return guard_; }

  // A prediction for each label of each row, or nullopt if the deadline passes while rows are still
  // queued.
  std::optional<std::vector<float>> predict(const EncodedRows& request, Clock::time_point deadline);
  std::vector<ColumnShares> recent_shares();

 private:
  struct Waiting {
    const EncodedRows& encoded;
    const Rows& rows;
    Clock::time_point deadline;
    std::vector<float> predictions;
    size_t next_window = 0;
    size_t unscored = rows.size();
    bool expired = false;
    std::exception_ptr error;
    std::condition_variable scored;

    size_t untaken() const { return rows.size() - rows.window_start(next_window); }
  };
  // One window of a request's rows, and the batch slot where it starts.
  struct Part {
    Waiting* request;
    size_t first_row;
    size_t rows;
    int64_t slot;
  };

  void score_batches(const std::stop_token& stop, Predictor& predictor);
  int64_t next_share() const;
  bool may_share_batch(const Waiting& a, const Waiting& b) const;
  void fill(Batcher& batcher, std::vector<Part>& parts);
  static void mark_scored(Waiting& request, size_t rows);

  std::shared_ptr<const Checkpoint> checkpoint_;
  FileGuard guard_;
  ModelSettings settings_;
  RequestReader reader_;
  bool on_gpu_;
  Counters& counters_;
  CountsByColumn columns_;  // Older rows count less and less.
  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::deque<Waiting*> queue_;
  size_t idle_ = 0;  // Threads that are not scoring.
  std::vector<std::jthread> threads_;
};

}  // namespace clickmill
