#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "compute/backend.h"
#include "core/data/batch.h"
#include "core/store/extents.h"
#include "models/model_settings.h"
#include "worker/tower_settings.h"

namespace clickmill {

struct TowerSpec {
  ModelSettings model;
  ComputeSettings compute;
  TowerSettings tower;
  pb::Schema schema;
  std::optional<int64_t> training_rows;  // Of a batch. Without it the tower only scores.
  int threads = 1;
  uint64_t seed = 0;
  int worker = 0;  // Workers start alike, but drop different units.
};

// A worker's copy of the dense part of a model, on its device. It belongs to one thread.
class Tower {
 public:
  explicit Tower(const TowerSpec& spec);

  // Takes one step, and returns the batch's summed loss. Throws if that is not finite.
  double train(const Batch& batch, const KeyRows& rows, double rate, KeyRows& gradients);
  // A logit for each place of a batch of scoring_rows(). They last until the next call.
  std::span<const float> score(const Batch& batch, const KeyRows& rows);

  pb::SavedTower save(const Path& checkpoint_folder) const;
  void load(const Checkpoint& checkpoint);
  // Takes another model's tensors where names and shapes agree, and returns how many.
  int start_from(const Checkpoint& checkpoint);

  int dim() const { return dim_; }
  // Of the matrix products of a training step, for each row.
  double flops_per_row() const { return flops_per_row_; }
  int64_t scoring_rows() const { return std::ssize(logits_); }
  const Parameters& parameters() const { return parameters_; }
  Backend& backend() { return *backend_; }

 private:
  void bind_inputs(const Batch& batch, const KeyRows& rows);

  int dim_;
  double flops_per_row_ = 0;
  TowerSettings settings_;
  int64_t steps_ = 0;
  Parameters parameters_;
  std::unique_ptr<Backend> backend_;
  std::unique_ptr<Program> training_;
  std::unique_ptr<Program> scoring_;
  Feed feed_;
  std::vector<float> logits_;
};

}  // namespace clickmill
