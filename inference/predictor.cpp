#include "inference/predictor.h"

#include <algorithm>

#include "metrics/metrics.h"
#include "proto/setting_values.h"

namespace clickmill {
namespace {

std::unique_ptr<Tower> load_tower(const Checkpoint& model, const Predictor::Options& options) {
  auto tower = std::make_unique<Tower>(
      TowerSpec{.model = read_settings<ModelSettings>(to_values(model.manifest().settings())),
                .compute = options.compute,
                .signature = model.manifest().signature(),
                .threads = options.threads,
                .gpu = options.gpu,
                .short_batches = options.short_batches});
  tower->load(model);
  return tower;
}

}  // namespace

Predictor::Predictor(const MappedTables& model, const Options& options)
    : own_tower_(load_tower(model.checkpoint(), options)),
      own_source_(map_rows(model)),
      signature_(model.checkpoint().manifest().signature()),
      tower_(*own_tower_),
      source_(*own_source_),
      deduplicator_(signature_) {}

Predictor::Predictor(const pb::ModelSignature& signature, Tower& tower, RowSource& source)
    : signature_(signature), tower_(tower), source_(source), deduplicator_(signature) {}

const RowEncoder& Predictor::encoder() {
  return encoder_ ? *encoder_ : encoder_.emplace(signature_);
}

EncodedRows Predictor::encode(std::span<const std::vector<Cell>> rows) {
  RowEncoder::Encoding encoding(encoder());
  for (const std::vector<Cell>& row : rows) {
    if (row.size() != encoder().columns().size())
      throw CellError(0, "a row needs a cell for each column that the model reads");
    encoding.add(Cells(row));
  }
  return encoding.finish();
}

std::vector<float> Predictor::predict(std::span<const std::vector<Cell>> rows) {
  const EncodedRows encoded = encode(rows);
  std::vector<float> predictions(encoded.count * signature_.tasks_size());
  predict(encoded, 0, encoded.rows.windows(), predictions);
  encoded.copy_to_repeats(predictions);
  return predictions;
}

void Predictor::predict(const EncodedRows& encoded, size_t first, size_t end,
                        std::span<float> predictions) {
  const std::vector<float> logits = logits_of(encoded.rows, encoded.shared, first, end);
  const size_t tasks = signature_.tasks_size();
  const size_t first_row = encoded.rows.window_start(first);
  for (size_t i = 0; i < logits.size(); ++i)
    predictions[encoded.position_of(first_row + i / tasks) * tasks + i % tasks] =
        prediction_of(signature_.tasks(static_cast<int>(i % tasks)), logits[i]);
}

std::vector<float> Predictor::logits_of(const Rows& rows, const std::vector<bool>& shared,
                                        size_t first, size_t end) {
  end = std::min(end, rows.windows());
  std::vector<float> logits;
  std::vector<int64_t> slots;  // Of each row in the batch.
  for (size_t window = first; window < end; slots.clear()) {
    Batcher& batcher =
        open_batch(static_cast<int64_t>(rows.window_start(end) - rows.window_start(window)));
    for (; window < end && batcher.add(rows, window); ++window) {
      for (int64_t i = 0; i < rows.window_size(window); ++i)
        slots.push_back(batcher.last_start() + i);
    }
    const std::vector<std::vector<float>>& of_batch = score_batch(shared);
    for (const int64_t slot : slots) {
      for (const std::vector<float>& of_task : of_batch) logits.push_back(of_task[slot]);
    }
  }
  return logits;
}

void Predictor::warm_up() {
  const std::vector<Cell> empty_row(encoder().columns().size());
  const EncodedRows encoded = encode({&empty_row, 1});
  for (const int64_t size : tower_.scoring_sizes()) {
    open_exactly(size).add(encoded.rows, 0);
    score_batch();
  }
}

// Padding costs as much as rows do, so rows that would leave a batch half empty take smaller ones.
Batcher& Predictor::open_batch(int64_t rows) {
  const std::vector<int64_t>& sizes = tower_.scoring_sizes();
  const auto too_large = std::ranges::upper_bound(sizes, rows + rows / 3);
  return open_exactly(too_large == sizes.begin() ? sizes.front() : too_large[-1]);
}

Batcher& Predictor::open_exactly(int64_t size) {
  if (!by_size_.contains(size)) by_size_.emplace(size, Sized{Batcher(signature_, size), {}});
  open_ = &by_size_.at(size);
  return open_->batcher;
}

const std::vector<std::vector<float>>& Predictor::score_batch(const std::vector<bool>& shared) {
  open_->batcher.hand_over(open_->batch);
  deduplicator_.deduplicate(open_->batch);
  request_rows(open_->batch);
  start(open_->batch, shared);
  return finish().logits;
}

void Predictor::start(const Batch& batch, const std::vector<bool>& shared) {
  source_.receive(batch.keys, rows_);
  if (counter_ != nullptr) counter_->add(batch, rows_);
  tower_.start_scoring(batch, rows_, shared);
}

}  // namespace clickmill
