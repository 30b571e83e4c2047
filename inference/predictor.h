#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>

#include "data/batch/key_deduplicator.h"
#include "inference/column_counter.h"
#include "inference/row_encoder.h"
#include "inference/tower.h"
#include "store/row_source.h"

namespace clickmill {

// Loads a model, encodes rows, batches them and scores them. Every command that scores goes through
// it. One thread at a time may use it. It opens no socket, and leaves that thread's settings as
// they were.
//
//   Predictor predictor(MappedTables(checkpoint), {});
//   // One row, with a cell for each of predictor.encoder().columns():
//   const std::vector<Cell> row = {Cell("alice"), Cell::of_real(9.99)};
//   const float probability = predictor.predict({&row, 1})[0];
class Predictor {
 public:
  struct Options {
    ComputeSettings compute;
    int threads = 1;
    int gpu = 0;                 // With `cuda`, a position in list_gpus().
    bool short_batches = false;  // Whether a few rows get a small batch, and so a quick answer.
  };

  // For a saved model. Its table is mapped, so only the rows that are read are loaded.
  Predictor(const MappedTables& model, const Options& options);
  // For a model that a worker holds, whose rows may be on servers. It borrows all three.
  Predictor(const pb::ModelSignature& signature, Tower& tower, RowSource& source);

  const RowEncoder& encoder();
  // A prediction for each row, and within that for each label. Throws a CellError for a cell that
  // cannot be read.
  std::vector<float> predict(std::span<const std::vector<Cell>> rows);

  // For rows that are encoded already, in the windows from `first` up to `end`. `predictions` has
  // room for all of the rows, and those of repeats are left out.
  void predict(const EncodedRows& encoded, size_t first, size_t end, std::span<float> predictions);
  // The tower's outputs, for each of those rows and then each label. `shared` is as in EncodedRows.
  std::vector<float> logits_of(const Rows& rows, const std::vector<bool>& shared = {},
                               size_t first = 0, size_t end = SIZE_MAX);

  // Has `counter`, which it borrows, count the batches from now on. Null ends that.
  void count_with(ColumnCounter* counter) { counter_ = counter; }

  // Scores an empty row in each size of batch. The tower packs its weights when it first runs,
  // which no request should wait for.
  void warm_up();

  // The rest is for callers that fill batches themselves, such as from several requests at once.
  //
  // An empty batch to add rows to, of a size that suits that many. It may hold fewer.
  Batcher& open_batch(int64_t rows = INT32_MAX);
  // For each label, the logit of each slot of that batch, which is then empty again. They last
  // until the next call.
  const std::vector<std::vector<float>>& score_batch(const std::vector<bool>& shared = {});

  // The same in three steps, for batches of the tower's scoring_rows() that are already
  // deduplicated. Several may be under way, and they finish in order.
  void request_rows(const Batch& batch) { source_.request(batch.keys); }
  void start(const Batch& batch, const std::vector<bool>& shared = {});
  const StepResults& finish() { return tower_.finish_scoring(); }

 private:
  struct Sized {
    Batcher batcher;
    Batch batch;
  };

  EncodedRows encode(std::span<const std::vector<Cell>> rows);
  Batcher& open_exactly(int64_t size);

  std::unique_ptr<Tower> own_tower_;  // These two are null if they are borrowed.
  std::unique_ptr<RowSource> own_source_;
  const pb::ModelSignature& signature_;
  Tower& tower_;
  RowSource& source_;
  KeyDeduplicator deduplicator_;
  std::map<int64_t, Sized> by_size_;  // Each is made when it is first needed.
  Sized* open_ = nullptr;
  ColumnCounter* counter_ = nullptr;
  std::vector<KeyRows> rows_{static_cast<size_t>(signature_.tables_size())};
  std::optional<RowEncoder> encoder_;  // It is made when it is first needed.
};

}  // namespace clickmill
