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
  double batch = std::min(rows < 2e6 ? 512.0 : 1024.0, rows / std::max(190.0, 90 * workers));
  constexpr double kEnoughSteps = 1500;
  constexpr double kLeastWorthAMessage = 64;
  const double share = std::max(batch, rows / kEnoughSteps) / workers;
  if (!linear) batch = std::min(batch, std::max(share, kLeastWorthAMessage));
  return static_cast<int>(std::bit_floor(static_cast<unsigned>(std::max(batch, 16.0))));
}

}  // namespace clickmill
