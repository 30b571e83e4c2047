#include "serve/served_model.h"

#include <future>

#include "metrics/metrics.h"
#include "proto/setting_values.h"
#include "store/manifest.h"

namespace clickmill {

ServedModel::ServedModel(const Path& folder, const ScoringResources& resources, Counters& counters)
    : checkpoint_(std::make_shared<const Checkpoint>(folder, read_manifest(folder))),
      guard_(*checkpoint_),
      settings_(read_settings<ModelSettings>(to_values(manifest().settings()))),
      reader_(manifest().signature()),
      on_gpu_(resources.compute.device == ComputeSettings::Device::kCuda),
      counters_(counters),
      columns_(ColumnCounter(manifest().signature()).counts()) {
  MappedTables table(checkpoint_);
  table.verify();
  constexpr int kMostTowers = 8;  // Each is a copy of the weights.
  const int towers = std::min(kMostTowers, resources.threads);
  for (int number = 0; number < towers; ++number) {
    std::promise<void> ready;
    std::future<void> opened = ready.get_future();
    threads_.emplace_back(
        [&, number, ready = std::move(ready)](const std::stop_token& stop) mutable {
          std::optional<Predictor> predictor;
          try {
            predictor.emplace(table,
                              Predictor::Options{.compute = resources.compute,
                                                 .threads = (resources.threads + number) / towers,
                                                 .gpu = number,
                                                 .short_batches = true});
            predictor->warm_up();
          } catch (...) {
            return ready.set_exception(std::current_exception());
          }
          ready.set_value();
          score_batches(stop, *predictor);
        });
    opened.get();
  }
}

std::optional<std::vector<float>> ServedModel::predict(const EncodedRows& request,
                                                       Clock::time_point deadline) {
  Waiting waiting{request, request.rows, deadline,
                  std::vector<float>(request.count * manifest().signature().tasks_size())};
  if (request.count == 0) return waiting.predictions;
  {
    std::unique_lock lock(mutex_);
    queue_.push_back(&waiting);
    arrived_.notify_one();
    waiting.scored.wait(lock, [&] { return waiting.unscored == 0; });
  }
  if (waiting.error) std::rethrow_exception(waiting.error);
  if (waiting.expired) return std::nullopt;
  request.copy_to_repeats(waiting.predictions);
  counters_.rows += request.count;
  return std::move(waiting.predictions);
}

std::vector<ColumnShares> ServedModel::recent_shares() {
  const std::lock_guard lock(mutex_);
  return column_shares(columns_, manifest().training_columns());
}

void ServedModel::mark_scored(Waiting& request, size_t rows) {
  request.unscored -= rows;
  if (request.unscored == 0) request.scored.notify_one();
}

// The rows that the next batch could take, or a fair share of them: a long request is answered
// sooner if the idle threads divide it.
int64_t ServedModel::next_share() const {
  constexpr size_t kLeastShare = 128;
  constexpr size_t kEnough = 1 << 16;  // To fill any batch, on every thread.
  size_t rows = 0;
  for (const Waiting* request : queue_) {
    if (rows >= kEnough || !may_share_batch(*queue_.front(), *request)) break;
    rows += request->untaken();
  }
  return static_cast<int64_t>(std::max(rows / idle_, std::min(rows, kLeastShare)));
}

// A CPU works out a context's share of the tower once for the whole batch.
bool ServedModel::may_share_batch(const Waiting& a, const Waiting& b) const {
  return &a == &b || on_gpu_ || (a.encoded.shared.empty() && b.encoded.shared.empty());
}

// A request that does not fit goes to the back, so a long one holds up others for one batch only.
void ServedModel::fill(Batcher& batcher, std::vector<Part>& parts) {
  const Clock::time_point now = Clock::now();
  while (!queue_.empty()) {
    Waiting& request = *queue_.front();
    if (!parts.empty() && !may_share_batch(*parts[0].request, request))
      return arrived_.notify_one();
    queue_.pop_front();
    request.expired = now > request.deadline;
    if (request.expired) {
      mark_scored(request, request.untaken());
      continue;
    }
    for (; request.untaken() > 0; ++request.next_window) {
      const int64_t before = batcher.size();
      if (!batcher.add(request.rows, request.next_window)) {
        queue_.push_back(&request);
        return arrived_.notify_one();
      }
      parts.push_back({&request, request.rows.window_start(request.next_window),
                       static_cast<size_t>(batcher.size() - before), batcher.last_start()});
    }
  }
}

void ServedModel::score_batches(const std::stop_token& stop, Predictor& predictor) {
  std::vector<Part> parts;
  ColumnCounter counter(manifest().signature());
  predictor.count_with(&counter);

  std::unique_lock lock(mutex_);
  ++idle_;
  while (arrived_.wait(lock, stop, [&] { return !queue_.empty(); })) {
    parts.clear();
    fill(predictor.open_batch(next_share()), parts);
    if (parts.empty()) continue;
    --idle_;
    lock.unlock();
    std::exception_ptr error;
    try {
      const std::vector<std::vector<float>>& logits =
          predictor.score_batch(parts[0].request->encoded.shared);
      const auto& tasks = manifest().signature().tasks();
      for (const Part& part : parts) {
        for (size_t i = 0, row = part.first_row; i < part.rows; ++i, ++row) {
          float* own =
              &part.request->predictions[part.request->encoded.position_of(row) * tasks.size()];
          for (int t = 0; t < tasks.size(); ++t)
            own[t] = prediction_of(tasks[t], logits[t][part.slot + i]);
        }
      }
      ++counters_.batches;
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    ++idle_;
    add_to(columns_, counter.counts());
    counter.clear();
    constexpr double kRecentRows = 100'000;
    if (columns_[0].rows() > kRecentRows) scale(columns_, 0.5);
    for (const Part& part : parts) {
      if (error) part.request->error = error;
      mark_scored(*part.request, part.rows);
    }
  }
}

}  // namespace clickmill
