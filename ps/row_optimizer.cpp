#include "ps/row_optimizer.h"

#include <cmath>

#include <Eigen/Core>

#include "core/base/random.h"

namespace clickmill {

RowOptimizer::RowOptimizer(const TableSpec& spec)
    : dim_(spec.dim),
      seed_(spec.seed),
      start_deviation_(static_cast<float>(spec.settings.start_deviation)),
      vector_{static_cast<float>(spec.settings.rate),
              static_cast<float>(spec.settings.brake * spec.fields * spec.dim)},
      weight_{static_cast<float>(spec.settings.linear_rate),
              static_cast<float>(spec.settings.brake * spec.fields)} {}

void RowOptimizer::start(Key key, float* row) const {
  Random random(hash_of(seed_, key));
  for (int i = 0; i < dim_; ++i) row[i] = start_deviation_ * random.bell();
  row[dim_] = 0;
  row[dim_ + 1] = row[dim_ + 2] = 1;
}

// 1 / (sqrt(G) / rate + brake late (G - 1) / n). The mean squared gradient, (G - 1) / n, stands for
// the curvature that each late update has already acted on.
float RowOptimizer::Part::step(float& sum, float squared_gradient, float late_share) const {
  sum += squared_gradient;
  return rate / (std::sqrt(sum) + rate * brake * late_share * (sum - 1));
}

void RowOptimizer::update(float* row, const float* gradient, uint32_t late,
                          uint32_t updates) const {
  const float late_share = static_cast<float>(late) / static_cast<float>(updates);
  const float slope = gradient[dim_];
  row[dim_] -= slope * weight_.step(row[dim_ + 2], slope * slope, late_share);
  if (dim_ == 0) return;
  // Told that it is unaligned, Eigen sums in one order wherever the row lies.
  const Eigen::Map<const Eigen::VectorXf, Eigen::Unaligned> slopes(gradient, dim_);
  const float mean_square = slopes.squaredNorm() / static_cast<float>(dim_);
  Eigen::Map<Eigen::VectorXf, Eigen::Unaligned>(row, dim_) -=
      slopes * vector_.step(row[dim_ + 1], mean_square, late_share);
}

}  // namespace clickmill
