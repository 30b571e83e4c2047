#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "compute/backend.h"
#include "inference/batch_feed.h"
#include "inference/context_programs.h"
#include "inference/field_map.h"
#include "inference/tower_settings.h"
#include "models/model_settings.h"
#include "store/extents.h"

namespace clickmill {

struct TowerSpec {
  ModelSettings model;
  ComputeSettings compute;
  TowerSettings tower;
  pb::ModelSignature signature;
  std::optional<int64_t> training_rows;  // Of a batch. Without it the tower only scores.
  int threads = 1;
  uint64_t seed = 0;
  int worker = 0;                // Workers start alike, but drop different units.
  int gpu = 0;                   // With `cuda`, its position in list_gpus().
  bool short_batches = false;    // Whether it also scores batches of fewer slots.
  uint64_t memory = UINT64_MAX;  // What it may take of the host's, to train.
};

// A worker's copy of the dense part of a model, on its device. One thread at a time may use it.
class Tower {
 public:
  explicit Tower(const TowerSpec& spec);

  // A step has two halves, so that a GPU can work between them. Up to steps_at_once() may be under
  // way, all of one kind, and they finish in order. `rows` has each table's rows for the batch's
  // keys. It is free once a step has started, and its results last until another starts.
  void start_training(const Batch& batch, std::span<const KeyRows> rows, double rate);
  // Throws if the loss is not finite.
  StepResults& finish_training();
  // For a batch with as many slots as one of scoring_sizes(). `shared` may flag the features in
  // which all its rows are alike.
  void start_scoring(const Batch& batch, std::span<const KeyRows> rows,
                     const std::vector<bool>& shared = {});
  const StepResults& finish_scoring();
  int steps_at_once() const { return backend_->steps_at_once(); }

  pb::SavedTower save(const Path& checkpoint_folder) const;
  void load(const Checkpoint& checkpoint);
  // Moves each weight half way to its value in a checkpoint of the same tower.
  void average_with(const Checkpoint& checkpoint);
  // Takes another model's tensors where names agree and `fields` makes the shapes fit, and returns
  // how many. If the towers are alike, and `keep_state`, it takes the optimizer's state too.
  int start_from(const Checkpoint& checkpoint, const FieldMap& fields, bool keep_state);

  bool on_gpu() const { return on_gpu_; }
  int64_t steps() const { return steps_; }
  // Of the matrix products of a training step, for each row.
  double flops_per_row() const { return flops_per_row_; }
  const std::vector<int64_t>& scoring_sizes() const { return scoring_sizes_; }  // Rising.
  int64_t scoring_rows() const { return scoring_sizes_.back(); }
  const Parameters& parameters() const { return parameters_; }
  Backend& backend() { return *backend_; }

 private:
  struct Step {
    StepResults results;
    Program* scoring = nullptr;  // None for a batch that has no rows.
  };

  Step& next_step() { return under_way_[started_++ % under_way_.size()]; }
  Step& oldest_step() { return under_way_[finished_++ % under_way_.size()]; }

  bool on_gpu_;
  std::vector<int64_t> scoring_sizes_;
  double flops_per_row_ = 0;
  TowerSettings settings_;
  int64_t steps_ = 0;
  Parameters parameters_;
  std::unique_ptr<Backend> backend_;
  std::unique_ptr<Program> training_;
  std::map<int64_t, std::unique_ptr<Program>> scoring_;
  std::optional<ContextPrograms> with_context_;  // Only on a CPU.
  std::optional<BatchFeed> training_feed_;
  std::optional<BatchFeed> scoring_feed_;
  Feed feed_;
  std::vector<Step> under_way_;  // A ring.
  int64_t started_ = 0;
  int64_t finished_ = 0;
};

}  // namespace clickmill
