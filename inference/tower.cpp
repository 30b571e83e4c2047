#include "inference/tower.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text/text.h"
#include "compute/passes/passes.h"
#include "models/tower_graph.h"
#include "proto/signature_facts.h"
#include "store/model_folder.h"

namespace clickmill {
namespace {

constexpr std::array kOptimizerArenas = {Arena::kAdamMeans, Arena::kAdamSquares};

int64_t largest_temporary(const Graph& graph) {
  int64_t largest = 1;
  for (const Storage& storage : graph.storages) {
    if (storage.home == Home::kTemporary) largest = std::max(largest, storage.size);
  }
  return largest;
}

// The system would grant the memory, and end the process only once it had used it all.
void refuse_too_large(const TowerSpec& spec, const Parameters& parameters, const Graph& training) {
  // Weights, gradients, Adam's two moments and packed operands; and a tensor with its gradient.
  const int64_t floats = 5 * parameters.arena_size() + 2 * largest_temporary(training);
  const uint64_t bytes = floats * sizeof(float);
  if (bytes <= spec.memory) return;
  throw bad_input(
      "{} on {} needs about {} for its tower, and a worker here has {}; lower model.dim, "
      "model.width or train.batch, leave columns out with data.ignore, or choose another model",
      spec.model.name, count_of(spec.signature.features_size(), "field"), size_text(bytes),
      size_text(spec.memory));
}

// A GPU needs far more rows at once than a CPU to be busy, and takes them unless a tensor would
// pass 256 MB.
int64_t gpu_scoring_factor(const TowerSpec& spec, int64_t rows) {
  constexpr int64_t kMostFactor = 16;
  constexpr int64_t kMostElements = 1 << 26;
  Parameters unused;
  const Graph graph = build_tower_graph(spec.model, spec.signature, rows, Mode::kScoring, unused);
  return std::clamp<int64_t>(kMostElements / largest_temporary(graph), 1, kMostFactor);
}

// A recurrence reads its weights at each step, so it wants enough sequences to share that among.
std::vector<int64_t> scoring_sizes_for(const TowerSpec& spec, bool on_gpu) {
  const int64_t window = window_of(spec.signature);
  int64_t full =
      window * std::max<int64_t>(window > 1000 ? 2 : 16, (window > 1 ? 1280 : 512) / window);
  if (on_gpu) full *= gpu_scoring_factor(spec, full);
  constexpr int64_t kRowsOfAKernel = 8;
  std::vector<int64_t> sizes;
  for (int64_t size = round_up(kRowsOfAKernel, window); spec.short_batches && size < full;
       size *= 4)
    sizes.push_back(size);
  sizes.push_back(full);
  return sizes;
}

}  // namespace

Tower::Tower(const TowerSpec& spec)
    : on_gpu_(spec.compute.device == ComputeSettings::Device::kCuda),
      scoring_sizes_(scoring_sizes_for(spec, on_gpu_)),
      settings_(spec.tower) {
  std::optional<Graph> training;
  if (spec.training_rows) {
    training = build_tower_graph(spec.model, spec.signature, *spec.training_rows, Mode::kTraining,
                                 parameters_);
    if (!on_gpu_) refuse_too_large(spec, parameters_, *training);
  }
  std::map<int64_t, Graph> scoring;
  for (const int64_t size : scoring_sizes_)
    scoring[size] =
        build_tower_graph(spec.model, spec.signature, size, Mode::kScoring, parameters_);
  scoring_feed_.emplace(spec.signature, scoring.begin()->second);
  backend_ = make_backend(spec.compute, parameters_, spec.threads, spec.gpu);
  under_way_.resize(steps_at_once());
  for (auto& [size, graph] : scoring) {
    score_rows_alike(graph);
    scoring_[size] = backend_->compile(graph);
  }
  if (!on_gpu_) with_context_.emplace(spec.signature, std::move(scoring), *backend_);
  feed_.seed = hash_of(spec.seed, spec.worker);
  if (!training) return;
  training_feed_.emplace(spec.signature, *training);
  flops_per_row_ =
      static_cast<double>(product_flops(*training)) / static_cast<double>(*spec.training_rows);
  training_ = backend_->compile(std::move(*training));
  for (const Parameter& parameter : parameters_.all()) {
    backend_->write(Arena::kWeights, parameter.offset, parameter.start(spec.seed));
  }
}

void Tower::start_training(const Batch& batch, std::span<const KeyRows> rows, double rate) {
  training_feed_->fill(batch, rows, next_step().results, feed_);
  feed_.step = ++steps_;
  // Running statistics remember a quarter of the steps so far, up to a limit. A short batch counts
  // less.
  constexpr float kRememberedBatches = 20;
  const float per_slot = 1 / static_cast<float>(batch.mask.size());
  const float fullness = static_cast<float>(batch.rows) * per_slot;
  const fn::Update step{
      .rate = static_cast<float>(rate),
      .gradient_scale = per_slot,
      .l2 = static_cast<float>(settings_.l2),
      .statistics_rate =
          fullness / (std::min(static_cast<float>(steps_ - 1) / 4, kRememberedBatches) + fullness)};
  const bool adam = settings_.optimizer == TowerSettings::Optimizer::kAdam;
  backend_->start(*training_, feed_, adam ? as_adam_step(step, steps_) : step);
}

StepResults& Tower::finish_training() {
  backend_->finish(*training_);
  StepResults& trained = oldest_step().results;
  if (!std::isfinite(trained.loss)) {
    throw failure("training diverged: the loss is {} at step {}; lower tower.rate or table.rate",
                  trained.loss, steps_ - (started_ - finished_));
  }
  return trained;
}

void Tower::start_scoring(const Batch& batch, std::span<const KeyRows> rows,
                          const std::vector<bool>& shared) {
  Step& step = next_step();
  scoring_feed_->fill(batch, rows, step.results, feed_);
  step.scoring = nullptr;
  if (batch.rows == 0) return;
  const int64_t size = std::ssize(batch.mask);
  if (with_context_ && !shared.empty()) step.scoring = with_context_->find(size, shared);
  if (step.scoring == nullptr) step.scoring = scoring_.at(size).get();
  backend_->start(*step.scoring, feed_, std::nullopt);
}

const StepResults& Tower::finish_scoring() {
  const Step& step = oldest_step();
  if (step.scoring != nullptr) backend_->finish(*step.scoring);
  std::ranges::for_each(step.results.logits, require_finite);
  return step.results;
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
  steps_ = checkpoint.manifest().tower().steps();
  for (const Parameter& parameter : parameters_.all()) {
    const pb::SavedTensor& tensor = checkpoint.require_tensor(parameter.name, parameter.shape);
    const auto load_into = [&](Arena arena, const pb::Extent& extent) {
      backend_->write(arena, parameter.offset,
                      checkpoint.read<float>(extent, size_of(parameter.shape)));
    };
    load_into(Arena::kWeights, tensor.weights());
    for (int i = 0; training_ && i < tensor.state_size(); ++i) {
      load_into(kOptimizerArenas.at(i), tensor.state(i));
    }
  }
}

void Tower::average_with(const Checkpoint& checkpoint) {
  for (const Parameter& parameter : parameters_.all()) {
    std::vector<float> values(size_of(parameter.shape));
    backend_->read(Arena::kWeights, parameter.offset, values);
    const std::span<const float> saved = checkpoint.read<float>(
        checkpoint.require_tensor(parameter.name, parameter.shape).weights(), values.size());
    for (size_t i = 0; i < values.size(); ++i) values[i] = (values[i] + saved[i]) / 2;
    backend_->write(Arena::kWeights, parameter.offset, values);
  }
}

int Tower::start_from(const Checkpoint& checkpoint, const FieldMap& fields, bool keep_state) {
  const auto& tensors = checkpoint.manifest().tower().tensors();
  int taken = 0;
  int unchanged = 0;
  for (const Parameter& parameter : parameters_.all()) {
    const auto tensor = std::ranges::find(tensors, parameter.name, &pb::SavedTensor::name);
    if (tensor == tensors.end()) continue;
    const Shape shape(tensor->shape().begin(), tensor->shape().end());
    std::vector<float> values(size_of(parameter.shape));
    backend_->read(Arena::kWeights, parameter.offset, values);
    if (!fields.copy(checkpoint.read<float>(tensor->weights(), size_of(shape)), shape,
                     parameter.shape, values))
      continue;
    backend_->write(Arena::kWeights, parameter.offset, values);
    ++taken;
    unchanged += shape == parameter.shape ? 1 : 0;
  }
  if (keep_state && std::cmp_equal(unchanged, parameters_.all().size()) &&
      unchanged == tensors.size())
    load(checkpoint);
  return taken;
}

}  // namespace clickmill
