#include "serve/served_model.h"

#include <future>
#include <map>

#include "data/batch/key_deduplicator.h"
#include "metrics/metrics.h"
#include "proto/setting_values.h"
#include "store/manifest.h"

namespace clickmill {

ServedModel::ServedModel(const Path& folder, const ScoringResources& resources, Counters& counters)
    : checkpoint_(std::make_shared<const Checkpoint>(folder, read_manifest(folder))),
      guard_(*checkpoint_),
      settings_(read_settings<ModelSettings>(to_values(manifest().settings()))),
      reader_(manifest().schema()),
      counters_(counters) {
  MappedTable table(checkpoint_);
  table.verify();
  constexpr int kMostTowers = 8;  // Each is a copy of the weights.
  const int towers = std::min(kMostTowers, resources.threads);
  for (int number = 0; number < towers; ++number) {
    std::promise<void> ready;
    std::future<void> opened = ready.get_future();
    threads_.emplace_back(
        [&, number, ready = std::move(ready)](const std::stop_token& stop) mutable {
          std::optional<Tower> tower;
          std::unique_ptr<RowSource> source;
          try {
            tower.emplace(TowerSpec{.model = settings_,
                                    .compute = resources.compute,
                                    .schema = manifest().schema(),
                                    .threads = (resources.threads + number) / towers,
                                    .gpu = number,
                                    .short_batches = true});
            tower->load(*checkpoint_);
            source = map_rows(table);
            warm_up(*tower, *source);
          } catch (...) {
            return ready.set_exception(std::current_exception());
          }
          ready.set_value();
          score_batches(stop, *tower, *source);
        });
    opened.get();
  }
}

// A program packs its weights when it first runs, which no request should wait for.
void ServedModel::warm_up(Tower& tower, RowSource& source) const {
  std::string empty_row = R"({"rows": [{}]})";
  const RequestRows request = reader_.read(empty_row);
  Scorer scorer(tower, source);
  for (const int64_t size : tower.scoring_sizes()) {
    Batcher batcher(manifest().schema(), size);
    Batch batch;
    batcher.add(request.rows, 0);
    batcher.hand_over(batch);
    KeyDeduplicator(manifest().schema()).deduplicate(batch);
    scorer.begin(batch);
    scorer.finish(batch);
  }
}

std::optional<std::vector<float>> ServedModel::predict(const RequestRows& request,
                                                       Clock::time_point deadline) {
  Waiting waiting{request.rows, deadline, std::vector<float>(request.count)};
  if (request.count == 0) return waiting.predictions;
  {
    std::unique_lock lock(mutex_);
    queue_.push_back(&waiting);
    queued_rows_ += request.rows.size();
    arrived_.notify_one();
    waiting.scored.wait(lock, [&] { return waiting.unscored == 0; });
  }
  if (waiting.error) std::rethrow_exception(waiting.error);
  if (waiting.expired) return std::nullopt;
  for (const auto& [first, repeat] : request.repeats)
    waiting.predictions[repeat] = waiting.predictions[first];
  counters_.rows += request.count;
  return std::move(waiting.predictions);
}

void ServedModel::settle(Waiting& request, size_t rows) {
  request.unscored -= rows;
  if (request.unscored == 0) request.scored.notify_one();
}

// A request that does not fit goes to the back, so a long one holds up others for one batch only.
void ServedModel::fill(Batcher& batcher, std::vector<Part>& parts) {
  const Clock::time_point now = Clock::now();
  while (!queue_.empty()) {
    Waiting& request = *queue_.front();
    queue_.pop_front();
    request.expired = now > request.deadline;
    if (request.expired) {
      queued_rows_ -= request.untaken();
      settle(request, request.untaken());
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
      queued_rows_ -= parts.back().rows;
    }
  }
}

void ServedModel::score_batches(const std::stop_token& stop, Tower& tower, RowSource& source) {
  const pb::Schema& schema = manifest().schema();
  Scorer scorer(tower, source);
  KeyDeduplicator deduplicator(schema);
  std::map<int64_t, std::pair<Batcher, Batch>> by_size;
  for (const int64_t size : tower.scoring_sizes())
    by_size.try_emplace(size, Batcher(schema, size), Batch());
  std::vector<Part> parts;

  std::unique_lock lock(mutex_);
  while (arrived_.wait(lock, stop, [&] { return !queue_.empty(); })) {
    // Padding costs as much as real rows do, so rows that would leave a batch half empty go into
    // smaller batches.
    auto size = by_size.upper_bound(static_cast<int64_t>(queued_rows_ + queued_rows_ / 3));
    auto& [batcher, batch] = (size == by_size.begin() ? size : --size)->second;
    parts.clear();
    fill(batcher, parts);
    if (parts.empty()) continue;
    lock.unlock();
    std::exception_ptr error;
    try {
      batcher.hand_over(batch);
      deduplicator.deduplicate(batch);
      scorer.begin(batch);
      const std::span<const float> logits = scorer.finish(batch);
      for (const Part& part : parts) {
        const std::vector<uint64_t>& origins = part.request->rows.origins;
        for (size_t i = 0, row = part.first_row; i < part.rows; ++i, ++row) {
          part.request->predictions[origins.empty() ? row : origins[row]] =
              probability_of(logits[part.slot + i]);
        }
      }
      ++counters_.batches;
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    for (const Part& part : parts) {
      if (error) part.request->error = error;
      settle(*part.request, part.rows);
    }
  }
}

}  // namespace clickmill
