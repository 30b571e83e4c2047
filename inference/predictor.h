#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>

#include "data/batch/key_deduplicator.h"
#include "inference/tower.h"
#include "store/row_source.h"

namespace clickmill {

// Turns encoded rows into logits. Every command that scores goes through it. It belongs to the
// thread that made it, opens no socket, and leaves that thread's settings as they were.
//
//   Predictor predictor(MappedTable(checkpoint), {});
//   Batcher& batch = predictor.open_batch();
//   batch.add(rows, 0);
//   const float logit = predictor.score_batch()[batch.last_start()];
class Predictor {
 public:
  struct Options {
    ComputeSettings compute;
    int threads = 1;
    int gpu = 0;                 // With `cuda`, a position in list_gpus().
    bool short_batches = false;  // Whether a few rows get a small batch, and so a quick answer.
  };

  // For a saved model. Its table is mapped, so only the rows that are read are loaded.
  Predictor(const MappedTable& model, const Options& options);
  // For a model that a worker holds, whose rows may be on servers. It borrows all three.
  Predictor(const pb::ModelSignature& signature, Tower& tower, RowSource& source);

  // Scores an empty row in each size of batch. The tower packs its weights when it first runs,
  // which no request should wait for.
  void warm_up(const Rows& empty_row);

  // An empty batch to add rows to, of a size that suits that many. It may hold fewer.
  Batcher& open_batch(int64_t rows = INT32_MAX);
  // A logit for each slot of that batch, which is then empty again. They last until the next call.
  std::span<const float> score_batch();

  // The same in three steps, for batches of the tower's scoring_rows() that are already
  // deduplicated. Several may be under way, and they finish in order.
  void request_rows(const Batch& batch) { source_.request(batch.keys); }
  void start(const Batch& batch);
  std::span<const float> finish() { return tower_.finish_scoring(); }

 private:
  struct Sized {
    Batcher batcher;
    Batch batch;
  };

  Batcher& open_exactly(int64_t size);

  std::unique_ptr<Tower> own_tower_;  // These two are null if they are borrowed.
  std::unique_ptr<RowSource> own_source_;
  const pb::ModelSignature& signature_;
  Tower& tower_;
  RowSource& source_;
  KeyDeduplicator deduplicator_;
  std::map<int64_t, Sized> by_size_;  // Each is made when it is first needed.
  Sized* open_ = nullptr;
  KeyRows rows_;
};

}  // namespace clickmill
