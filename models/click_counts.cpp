#include "models/click_counts.h"

#include <cmath>

namespace clickmill {
namespace {

// Numbers of order 1 that say how much evidence there is of each kind, and how far the value's
// click rate is from the usual one. Each saturates, so a count that is larger in use than it ever
// was in training does no harm.
Var evidence(const Var& rows, const Var& clicks, double prior) {
  const Var others = rows - clicks;
  Vars parts;
  for (const double half_way : {0.5, 4.0, 32.0}) {
    for (const Var& count : {clicks, others}) parts.push_back(count * reciprocal(count + half_way));
  }
  const Var surprise = (clicks - rows * prior) * (1 / std::sqrt(prior * (1 - prior)));
  for (const double smoothing : {2.0, 32.0})
    parts.push_back(surprise * reciprocal(rows + smoothing));
  return concat(parts);
}

}  // namespace

void add_click_counts(const Scope& net, const Var& rows, const Var& clicks, Features& x) {
  // A tower's optimizer takes far smaller steps than the table's. With these factors the new fields
  // are as large as the others, and move about as fast.
  constexpr double kEmbeddingFactor = 0.1;
  constexpr double kLinearFactor = 4;
  const Var known = stop_gradient(evidence(rows, clicks, x.signature.tasks(0).prior()));
  const int64_t crosses = known[1];
  const Var linear = net.param("linear", {crosses, known[2]}, Init::constant(0));
  x.linear_weights = concat({x.linear_weights, flatten(sum(known * linear, 2)) * kLinearFactor});
  if (!x.embeddings) return;
  const int64_t dim = x.embeddings[2];
  const Var weights = net.param("embedding", {crosses, known[2], dim}, Init::he(known[2], 1));
  const Var own = flatten(field_matmul(known, weights)) * kEmbeddingFactor;
  x.embeddings = reshape(concat({flatten(x.embeddings), own}), {known[0], -1, dim});
}

}  // namespace clickmill
