#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "compute/backend.h"
#include "core/data/batch.h"
#include "core/store/extents.h"
#include "models/model_settings.h"

namespace clickmill {

struct TowerSpec {
  ModelSettings model;
  ComputeSettings compute;
  pb::Schema schema;
  std::optional<int64_t> training_rows;  // Of a batch. Without it the tower only scores.
  int threads = 1;
  uint64_t seed = 0;
  int worker = 0;  // Workers start alike, but drop different units.
};

// A worker's copy of the dense part of a model, on its device. It belongs to one thread.
class Tower {
 public:
  static constexpr int64_t kScoringRows = 512;

  explicit Tower(const TowerSpec& spec);

  // Takes one step, and returns the batch's summed loss. Throws if that is not finite.
  double train(const Batch& batch, const KeyRows& rows, double rate, KeyRows& gradients);
  // The logits of the batch's rows. They last until the next call.
  std::span<const float> score(const Batch& batch, const KeyRows& rows);

  pb::SavedTower save(const Path& checkpoint_folder) const;
  void load(const Checkpoint& checkpoint);

  int dim() const { return dim_; }
  const Parameters& parameters() const { return parameters_; }
  Backend& backend() { return *backend_; }

 private:
  void bind_inputs(const Batch& batch, const KeyRows& rows);

  int dim_;
  int64_t steps_ = 0;
  Parameters parameters_;
  std::unique_ptr<Backend> backend_;
  std::unique_ptr<Program> training_;
  std::unique_ptr<Program> scoring_;
  Feed feed_;
  std::vector<float> logits_ = std::vector<float>(kScoringRows);
};

}  // namespace clickmill
