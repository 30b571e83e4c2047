#pragma once

#include <algorithm>
#include <bit>

namespace clickmill {

// The batch for an epoch of `rows`, if the user gives none.
//
// Embeddings and a tower start on a plateau, and leave it only after a thousand or so steps that
// each build on the one before. Steps that workers take side by side count as one. So on a short
// log, several workers share a lone worker's batch among them. A `linear` model has no plateau.
inline int default_batch(double rows, double workers, bool linear) {
  // A tower needs a few hundred steps before it adds anything, and late gradients do harm unless
  // each worker has many.
  const double least_steps = std::max(190.0, 90 * workers);
  const double largest = rows < 2e6 ? 512 : 1024;
  double batch = std::min(largest, rows / least_steps);
  constexpr double kEnoughSteps = 1500;
  constexpr double kLeastWorthAMessage = 64;
  const double share = std::max(batch, rows / kEnoughSteps) / workers;
  if (!linear) batch = std::min(batch, std::max(share, kLeastWorthAMessage));
  return static_cast<int>(std::bit_floor(static_cast<unsigned>(std::max(batch, 16.0))));
}

}  // namespace clickmill
