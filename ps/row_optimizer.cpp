#include "ps/row_optimizer.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/random.h"

namespace clickmill {

using Optimizer = TableSettings::Optimizer;

RowOptimizer::RowOptimizer(const TableSpec& spec)
    : kind_(spec.settings.optimizer),
      keeps_pairs_(kind_ == Optimizer::kAdam || kind_ == Optimizer::kFtrl),
      dim_(spec.dim),
      seed_(spec.seed),
      start_deviation_(static_cast<float>(spec.settings.start_deviation)),
      l2_(static_cast<float>(spec.settings.l2)),
      penalised_(kMostRows * (spec.dim + 1)) {
  const TableSettings& settings = spec.settings;
  if (settings.l1 > 0 && kind_ != Optimizer::kFtrl) {
    throw bad_input("table.l1 needs table.optimizer = ftrl");
  }
  // SGD's rate is small because a frequent key's gradient is a sum over most of the batch.
  const double usual = kind_ == Optimizer::kSgd ? 2e-4 : kind_ == Optimizer::kAdam ? 2e-3 : 0.02;
  const double rate = settings.rate.value_or(usual);
  const double linear_rate = settings.linear_rate.value_or(2.5 * usual);
  const auto damping = static_cast<float>(settings.damping * spec.fields);
  embedding_ = {0, dim_, dim_ + 1, static_cast<float>(rate), damping * static_cast<float>(dim_), 0};
  linear_weight_ = {
      dim_, 1, dim_ + 2, static_cast<float>(linear_rate), damping, static_cast<float>(settings.l1)};
}

void RowOptimizer::start_values(Key key, float* row) const {
  Random random(hash_of(seed_, key));
  for (int i = 0; i < dim_; ++i) row[i] = start_deviation_ * random.bell();
  row[dim_] = 0;
}

void RowOptimizer::start_state(float* row) const {
  std::fill_n(row + dim_ + 1, state_floats(), 0.0F);
  row[embedding_.sum] = row[linear_weight_.sum] = 1;
  // FTRL derives each value from its state, so the state must start as the one that gives the
  // value.
  for (int i = 0; kind_ == Optimizer::kFtrl && i <= dim_; ++i) {
    const Part& part = i < dim_ ? embedding_ : linear_weight_;
    pair_of(row, i)[0] =
        row[i] == 0 ? 0 : -row[i] * (1 / part.rate + l2_) - std::copysign(part.l1, row[i]);
  }
}

uint32_t RowOptimizer::decay(float* row, uint32_t updates, float share) const {
  if (kind_ != Optimizer::kAdagrad) return updates;
  for (const int sum : {embedding_.sum, linear_weight_.sum}) row[sum] = 1 + share * (row[sum] - 1);
  return static_cast<uint32_t>(std::ceil(share * static_cast<double>(updates)));
}

// Staleness damping turns a step size s into 1 / (1 / s + drag), with
//   drag = damping * staleness * (1 + staleness / 64) * (G - 1) / n,
// where G is the row's Adagrad sum and n its update count.
//
// The mean squared gradient, (G - 1) / n, stands for the curvature that each intervening update has
// already acted on. The factor with 64 is measured: 32 workers need twice the damping that suits a
// few. Roots and divisions are slow, so they have loops of their own, which are vectorised.
__attribute__((always_inline)) inline void RowOptimizer::update_part(const Part part, int count,
                                                                     std::span<const Step> steps,
                                                                     const void* gradients,
                                                                     float scale) const {
  const size_t row_bytes = (dim_ + 1) * sizeof(float);
  const char* slopes = static_cast<const char*>(gradients) + part.first * sizeof(float);
  const float share = 1 / static_cast<float>(count);
  float sums[kMostRows];
  float drags[kMostRows];
  float updates[kMostRows];
  for (size_t i = 0; i < steps.size(); ++i) {
    sums[i] = steps[i].row[part.sum] += sum_of_squares(slopes + i * row_bytes, count) * share;
    drags[i] = static_cast<float>(steps[i].staleness);
    updates[i] = static_cast<float>(steps[i].updates);
  }
  for (size_t i = 0; i < steps.size(); ++i)
    drags[i] *= (1 + drags[i] / 64) * part.damping * (sums[i] - 1) / updates[i];
  for (size_t i = 0; keeps_pairs_ && i < steps.size(); ++i) {
    const char* gradient = static_cast<const char*>(gradients) + i * row_bytes;
    kind_ == Optimizer::kAdam ? adam(part, steps[i], gradient, scale, drags[i])
                              : ftrl(part, steps[i].row, gradient, scale, drags[i]);
  }
  if (keeps_pairs_) return;
  if (kind_ == Optimizer::kSgd) std::fill_n(sums, steps.size(), 1.0F);
  const float rate = part.rate * scale;
  float sizes[kMostRows];
  for (size_t i = 0; i < steps.size(); ++i)
    sizes[i] = -rate / (std::sqrt(sums[i]) + rate * drags[i]);
  for (size_t i = 0; i < steps.size(); ++i)
    add_scaled_floats(steps[i].row + part.first, slopes + i * row_bytes, count, sizes[i]);
}

void RowOptimizer::update(std::span<const Step> steps, const void* gradients, float scale) {
  if (l2_ > 0 && kind_ != Optimizer::kFtrl) {
    copy_floats(penalised_.data(), gradients, steps.size() * (dim_ + 1));
    for (size_t i = 0; i < steps.size(); ++i)
      add_scaled_floats(&penalised_[i * (dim_ + 1)], steps[i].row, dim_ + 1, l2_);
    gradients = penalised_.data();
  }
  // A linear weight needs all the steps it gets, and so its rate falls only half as far.
  update_part(linear_weight_, 1, steps, gradients, (1 + scale) / 2);
  if (dim_ > 0) update_part(embedding_, dim_, steps, gradients, scale);
}

// Each row counts its own steps, so a seldom updated row gets the bias correction of a new model.
void RowOptimizer::adam(const Part& part, const Step& step, const void* gradient, float scale,
                        float drag) const {
  float* row = step.row;
  constexpr float kBeta1 = 0.9F;
  constexpr float kBeta2 = 0.999F;
  constexpr float kEpsilon = 1e-8F;
  const float mean_bias = 1 - std::pow(kBeta1, static_cast<float>(step.updates));
  const float square_bias = 1 - std::pow(kBeta2, static_cast<float>(step.updates));
  const float rate = part.rate * scale;
  for (int i = part.first; i < part.first + part.count; ++i) {
    const auto slope = read_at<float>(gradient, i);
    float* moments = pair_of(row, i);
    moments[0] = kBeta1 * moments[0] + (1 - kBeta1) * slope;
    moments[1] = kBeta2 * moments[1] + (1 - kBeta2) * slope * slope;
    row[i] -= rate * moments[0] / mean_bias /
              (std::sqrt(moments[1] / square_bias) + kEpsilon + rate * drag);
  }
}

// FTRL-Proximal (McMahan et al. 2013), with beta = 1. It has no step size, so staleness damping
// scales the gradient instead.
void RowOptimizer::ftrl(const Part& part, float* row, const void* gradient, float scale,
                        float drag) const {
  for (int i = part.first; i < part.first + part.count; ++i) {
    const auto slope = read_at<float>(gradient, i);
    float& z = pair_of(row, i)[0];
    float& squares = pair_of(row, i)[1];
    const float root_before = std::sqrt(squares);
    squares += slope * slope;
    const float stiffness = (1 + std::sqrt(squares)) / part.rate;
    z += slope * scale * stiffness / (stiffness + scale * drag) -
         (std::sqrt(squares) - root_before) / part.rate * row[i];
    row[i] = std::abs(z) <= part.l1 ? 0 : (std::copysign(part.l1, z) - z) / (stiffness + l2_);
  }
}

}  // namespace clickmill
