#include "worker/tower.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/store/model_folder.h"
#include "models/tower_graph.h"

namespace clickmill {
namespace {

constexpr std::array kOptimizerArenas = {Arena::kAdamMeans, Arena::kAdamSquares};

}  // namespace

Tower::Tower(const TowerSpec& spec) : dim_(spec.model.dim.value_or(0)) {
  std::optional<Graph> training;
  if (spec.training_rows) {
    training = build_tower_graph(spec.model, spec.schema, *spec.training_rows, Mode::kTraining,
                                 parameters_);
  }
  Graph scoring =
      build_tower_graph(spec.model, spec.schema, kScoringRows, Mode::kScoring, parameters_);
  backend_ = make_backend(spec.compute, parameters_, spec.threads);
  scoring_ = backend_->compile(std::move(scoring));
  feed_.seed = hash_of(spec.seed, spec.worker);
  feed_.inputs.resize(slot::kInputs);
  if (!training) return;
  training_ = backend_->compile(std::move(*training));
  for (const Parameter& parameter : parameters_.all()) {
    backend_->write(Arena::kWeights, parameter.offset, parameter.start(spec.seed));
  }
}

void Tower::bind_inputs(const Batch& batch, const KeyRows& rows) {
  feed_.inputs[slot::kVectors] = rows.vectors.data();
  feed_.inputs[slot::kWeights] = rows.weights.data();
  feed_.inputs[slot::kFieldStarts] = batch.keys.field_starts.data();
  feed_.inputs[slot::kIndex] = batch.index.data();
  feed_.inputs[slot::kOffsets] = batch.offsets.data();
  feed_.inputs[slot::kLabels] = batch.labels.data();
  feed_.inputs[slot::kRowWeights] = batch.weights.data();
}

double Tower::train(const Batch& batch, const KeyRows& rows, double rate, KeyRows& gradients) {
  float loss = 0;
  gradients.resize(batch.keys.keys.size(), dim_);
  bind_inputs(batch, rows);
  feed_.outputs = {&loss, gradients.weights.data(), gradients.vectors.data()};
  feed_.step = ++steps_;
  training_->run(feed_);
  if (!std::isfinite(loss)) {
    throw failure("training diverged: the loss is {} at step {}; lower tower.rate or table.rate",
                  loss, steps_);
  }
  backend_->update(adam_step(steps_, rate, std::ssize(batch.labels)));
  return loss;
}

std::span<const float> Tower::score(const Batch& batch, const KeyRows& rows) {
  bind_inputs(batch, rows);
  feed_.outputs = {logits_.data()};
  if (batch.rows > 0) scoring_->run(feed_);
  const std::span<const float> logits(logits_.data(), batch.rows);
  require_finite(logits);
  return logits;
}

pb::SavedTower Tower::save(const Path& checkpoint_folder) const {
  ExtentWriter file(tower_file(checkpoint_folder));
  pb::SavedTower saved;
  saved.set_steps(steps_);
  for (const Parameter& parameter : parameters_.all()) {
    std::vector<float> values(size_of(parameter.shape));
    const auto save_from = [&](Arena arena) {
      backend_->read(arena, parameter.offset, values);
      require_finite(values);
      return file.append(bytes_of(values));
    };
    pb::SavedTensor& tensor = *saved.add_tensors();
    tensor.set_name(parameter.name);
    tensor.mutable_shape()->Assign(parameter.shape.begin(), parameter.shape.end());
    *tensor.mutable_weights() = save_from(Arena::kWeights);
    for (const Arena arena : kOptimizerArenas) *tensor.add_state() = save_from(arena);
  }
  file.finish();
  return saved;
}

void Tower::load(const Checkpoint& checkpoint) {
  const pb::SavedTower& saved = checkpoint.manifest().tower();
  steps_ = saved.steps();
  for (const Parameter& parameter : parameters_.all()) {
    const auto tensor = std::ranges::find(saved.tensors(), parameter.name, &pb::SavedTensor::name);
    if (tensor == saved.tensors().end() || !std::ranges::equal(tensor->shape(), parameter.shape)) {
      throw bad_input("the saved tower has no tensor {} of the right shape", parameter.name);
    }
    const auto load_into = [&](Arena arena, const pb::Extent& extent) {
      backend_->write(arena, parameter.offset,
                      checkpoint.read<float>(extent, size_of(parameter.shape)));
    };
    load_into(Arena::kWeights, tensor->weights());
    for (int i = 0; training_ && i < tensor->state_size(); ++i) {
      load_into(kOptimizerArenas.at(i), tensor->state(i));
    }
  }
}

}  // namespace clickmill
